/-! # The check: finitely many comparisons, and the proof that they suffice. -/

-- The library's instance is too slow in the kernel.
instance (n : Nat) (P : Nat → Prop) [DecidablePred P] : Decidable (∀ s < n, P s) :=
  decidable_of_iff ((List.range n).all (P ·)) (by simp)

/-- Needed only at γ = 1 with no horizon: see `total_le`. -/
structure Potential where
  δ : Rat := 0
  U : Nat → Rat := fun _ => 0

namespace MDP

/-- No choice on the menu has a backup of v that beats w. -/
def Caps (m : MDP) (o : Objective) (menu : Nat → Nat → List (Lottery Nat)) (t : Nat) (v w : Nat → Rat) :=
  ∀ s < m.size, ∀ choice ∈ menu t s, o.excess (m.backup t s choice v) (w s) ≤ 0

instance (m : MDP) (o menu t v w) : Decidable (m.Caps o menu t v w) :=
  decidable_of_iff (∀ s < m.size, (menu t s).all fun choice => (Ratio.backup m t s choice v).noBetter o (.entry w s))
    (by simp only [Caps, List.all_eq_true, (Ratio.backup_is ..).noBetter (Ratio.entry_is ..)])

/-- With no horizon nothing changes with time, so only time 0 is checked. -/
abbrev times (m : MDP) : Nat := m.horizon.getD 1

def CheckBound (m : MDP) (o : Objective) (menu : Nat → Nat → List (Lottery Nat)) (V : Nat → Nat → Rat) (p : Potential) :=
  (∀ t < m.times, m.Caps o menu t (V (t + 1)) (V t)) ∧
  (∀ T ∈ m.horizon, ∀ s < m.size, V T s = m.payoff s) ∧
  (m.horizon = none → m.γ = 1 → 0 < p.δ ∧
    m.Caps o menu 0 p.U p.U ∧ m.Caps o menu 0 p.U fun s => p.U s + p.δ * (V 0 s - m.payoff s))
deriving Decidable

def CheckPolicy (m : MDP) (plan : Nat → Nat → Lottery Nat) (V : Nat → Nat → Rat) (above below : Potential) :=
  (∀ t < m.times, m.ValidAt t) ∧ (∀ t < m.times, m.Allows t (plan t)) ∧
  m.CheckBound .max (fun t s => [plan t s]) V above ∧ m.CheckBound .min (fun t s => [plan t s]) V below

instance (m : MDP) (t) : Decidable (m.ValidAt t) := inferInstance
instance (m : MDP) (t rule) : Decidable (m.Allows t rule) := inferInstance
deriving instance Decidable for CheckPolicy

def Stationary {α} (m : MDP) (f : Nat → α) := m.horizon = none → ∀ t, f t = f 0

variable {m : MDP} {o : Objective} {plan : Nat → Nat → Lottery Nat} {V : Nat → Nat → Rat}

theorem at_all_times {P : Nat → Prop} (checked : ∀ t < m.times, P t) (same : m.horizon = none → ∀ t, P 0 → P t) :
    ∀ t, m.Decides t → P t := by
  intro t decides
  cases h : m.horizon with
  | none => exact same h t (checked 0 (by simp [times, h]))
  | some T => exact checked t (by simpa [times, h] using decides T h)

/-- The check bounds every policy whose backups are no better than the best on the menu. -/
theorem bound_sound {π : Policy} {menu p} (valid : ∀ t, m.Decides t → m.ValidAt t) (legal : m.Legal π)
    (hm : m.Stationary m.actions) (hmenu : m.Stationary menu) (hV : m.Stationary V)
    (follows : ∀ {v w} h, m.Decides h.length → m.Caps o menu h.length v w →
      ∀ s < m.size, o.excess (m.backup h.length s (π h s) v) (w s) ≤ 0)
    (check : m.CheckBound o menu V p) : m.NoBetter o π V := by
  obtain ⟨caps, final, potential⟩ := check
  have same (endless : m.horizon = none) (t) {v w} (h : m.Caps o menu 0 v w) : m.Caps o menu t v w := by
    simpa only [Caps, backup, step, hm endless t, hmenu endless t] using h
  have caps := at_all_times caps fun endless t h => by
    rw [hV endless (t + 1), hV endless t]
    exact same endless t (hV endless (0 + 1) ▸ h)
  have bound (k : History) (now) := follows k now (caps _ now)
  intro h s hs
  dsimp only
  split
  next T hT =>
    intro n hn
    rw [← Rat.mul_zero (m.γ ^ n)]
    refine return_le valid legal hs bound (by simp [Decides, hT, hn]) Rat.le_refl fun x hx => ?_
    rw [hn, final T hT x hx, o.excess_self]
    exact Rat.le_refl
  next endless =>
    have decides (t) : m.Decides t := by simp [Decides, endless]
    split
    · intro M hM n
      refine return_le valid legal hs bound (fun t _ => decides t) (Rat.le_trans Rat.abs_nonneg (hM s hs)) fun x hx => ?_
      refine Rat.le_trans ?_ (hM x hx)
      rw [hV endless]
      clear valid follows caps bound same hM final potential
      cases o <;> simp only [Objective.excess, Rat.abs] <;> grind
    · have hγ := Rat.le_antisymm (valid 0 (decides 0)).2.1 (Rat.not_lt.1 ‹_›)
      obtain ⟨hδ, falls, pays⟩ := potential endless hγ
      rw [hV endless]
      exact total_le valid legal hs hδ hγ decides
        (fun k => by simpa only [hV endless k.length, hV endless (k.length + 1)] using bound k (decides _))
        (fun k => follows k (decides _) (same endless _ falls)) (fun k => follows k (decides _) (same endless _ pays))

variable (stationary : m.Stationary m.actions ∧ m.Stationary plan ∧ m.Stationary V)
include stationary

/-- The check of a policy's values is sound. -/
theorem attains_of_check (above below : Potential) (check : m.CheckPolicy plan V above below) :
    m.Attains (fun h => plan h.length) V := by
  obtain ⟨hm, hplan, hV⟩ := stationary
  have valid := at_all_times check.1 fun endless t h => by simpa only [ValidAt, hm endless t] using h
  have legal : m.Legal (fun h => plan h.length) := fun h =>
    at_all_times check.2.1 (fun endless t h => by simpa only [Allows, hm endless t, hplan endless t] using h) h.length
  have sound {o p} := bound_sound (o := o) (p := p) (menu := fun t s => [plan t s]) valid legal hm
    (fun endless t => by simp only [hplan endless t]) hV fun h _ caps s hs => caps s hs _ (.head _)
  exact ⟨valid, legal, sound check.2.2.1, sound check.2.2.2⟩

/-- The check of optimal values is sound. -/
theorem optimal_of_check (above below best : Potential)
    (check : m.CheckPolicy plan V above below ∧ m.CheckBound o m.deterministic V best) : m.Optimal o (fun h => plan h.length) V :=
  have attains := attains_of_check stationary above below check.1
  ⟨attains, fun _ legal => bound_sound attains.1 legal stationary.1
    (fun endless t => by unfold deterministic; rw [stationary.1 endless t]) stationary.2.2
    (fun h now caps s hs => backup_le (legal h now) hs (caps s hs)) check.2⟩

end MDP
