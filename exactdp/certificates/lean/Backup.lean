/-! # One step: means and backups are monotone and affine. -/

theorem Lottery.mean_cons {α} (x : Rat × α) (l : Lottery α) (f : α → Rat) :
    mean (x :: l) f = x.1 * f x.2 + mean l f := rfl

theorem Lottery.mean_nil {α} (f : α → Rat) : mean [] f = 0 := rfl

theorem Lottery.mean_affine {α} (l : Lottery α) (f g k : α → Rat) (c : Rat) :
    l.mean (fun x => f x + c * (g x - k x)) = l.mean f + c * (l.mean g - l.mean k) := by
  induction l <;> simp only [mean_cons, mean_nil] <;> grind

theorem Lottery.mean_const {α} (l : Lottery α) (c : Rat) : l.mean (fun _ => c) = c * l.mean (fun _ => 1) := by
  induction l <;> simp only [mean_cons, mean_nil] <;> grind

theorem Lottery.mean_mono {α} {l : Lottery α} {P} (hl : l.Over P) {o : Objective} {f g : α → Rat} {c : Rat}
    (h : ∀ x, P x → o.excess (f x) (g x) ≤ c) : o.excess (l.mean f) (l.mean g) ≤ c := by
  suffices o.excess (l.mean f) (l.mean g) ≤ c * l.mean (fun _ => 1) by rwa [hl.1, Rat.mul_one] at this
  replace hl := hl.2
  induction l with
  | nil => cases o <;> simp only [mean_nil, Objective.excess] <;> grind
  | cons x l ih =>
    have ⟨⟨positive, hx⟩, rest⟩ := List.forall_mem_cons.1 hl
    have := Rat.mul_le_mul_of_nonneg_left (h _ hx) positive
    have := ih rest
    cases o <;> simp only [mean_cons, Objective.excess] at * <;> grind

theorem Objective.excess_self (o : Objective) (x : Rat) : o.excess x x = 0 := by
  cases o <;> exact Rat.sub_self

theorem Objective.excess_trans {o : Objective} {x y z c : Rat} (h : o.excess x y ≤ c) (k : o.excess y z ≤ 0) :
    o.excess x z ≤ c := by
  cases o <;> simp only [excess] at * <;> grind

/-- The maximum of 0 and finitely many numbers. -/
theorem exists_max (d : Nat → Rat) (n : Nat) : ∃ c, 0 ≤ c ∧ (∀ s < n, d s ≤ c) ∧ (c = 0 ∨ ∃ s < n, d s = c) := by
  induction n with
  | zero => exact ⟨0, Rat.le_refl, nofun, .inl rfl⟩
  | succ n ih =>
    obtain ⟨c, _, _, _⟩ := ih
    by_cases d n ≤ c
    · exact ⟨c, by grind, by grind, by grind⟩
    · exact ⟨d n, by grind, by grind, .inr ⟨n, by omega, rfl⟩⟩

namespace MDP

/-- One step from s, where what follows may depend on the action, the reward and the next state. -/
def step (m : MDP) (t s : Nat) (choice : Lottery Nat) (later : Nat → Rat → Nat → Rat) : Rat :=
  if m.actions t s = [] then m.payoff s else
    choice.mean fun a => ((m.actions t s).getD a []).mean fun (next, r) => r + m.γ * later a r next

/-- r + γPv, for a lottery of actions. -/
def backup (m : MDP) (t s : Nat) (choice : Lottery Nat) (v : Nat → Rat) : Rat := m.step t s choice fun _ _ => v

variable {m : MDP} {o : Objective} {t s : Nat}

theorem step_mono {choice : Lottery Nat} {f g : Nat → Rat → Nat → Rat} {c : Rat} (valid : m.ValidAt t) (hs : s < m.size)
    (allowed : m.actions t s ≠ [] → choice.Over (· < (m.actions t s).length)) (hc : 0 ≤ c)
    (h : ∀ a r, ∀ x < m.size, o.excess (f a r x) (g a r x) ≤ c) :
    o.excess (m.step t s choice f) (m.step t s choice g) ≤ m.γ * c := by
  unfold step
  split
  · exact o.excess_self _ ▸ Rat.mul_nonneg valid.1 hc
  · refine Lottery.mean_mono (allowed ‹_›) fun a ha => ?_
    refine Lottery.mean_mono (valid.2.2 s hs _ (by simp [ha])) fun x hx => ?_
    have := Rat.mul_le_mul_of_nonneg_left (h a x.2 x.1 hx) valid.1
    clear valid h allowed
    cases o <;> simp only [Objective.excess] at * <;> grind

theorem step_affine (choice : Lottery Nat) (f g k : Nat → Rat → Nat → Rat) (c : Rat) :
    m.step t s choice (fun a r x => f a r x + c * (g a r x - k a r x)) =
      m.step t s choice f + c * (m.step t s choice g - m.step t s choice k) := by
  unfold step
  split
  · grind
  · simp only [← Lottery.mean_affine]
    congr; funext a; congr; funext x; grind

theorem backup_mono {choice : Lottery Nat} {u v : Nat → Rat} {c : Rat} (valid : m.ValidAt t) (hs : s < m.size)
    (allowed : m.actions t s ≠ [] → choice.Over (· < (m.actions t s).length)) (hc : 0 ≤ c)
    (h : ∀ x < m.size, o.excess (u x) (v x) ≤ c) : o.excess (m.backup t s choice u) (m.backup t s choice v) ≤ m.γ * c :=
  step_mono (f := fun _ _ => u) (g := fun _ _ => v) valid hs allowed hc fun _ _ => h

/-- Each action for certain. A terminal state gets one too, which `backup` ignores. -/
def deterministic (m : MDP) (t s : Nat) : List (Lottery Nat) :=
  (List.range (max 1 (m.actions t s).length)).map fun a => [(1, a)]

/-- A lottery of actions is no better than the best of them. -/
theorem backup_le {rule : Nat → Lottery Nat} {v : Nat → Rat} {c : Rat} (allowed : m.Allows t rule) (hs : s < m.size)
    (h : ∀ choice ∈ m.deterministic t s, o.excess (m.backup t s choice v) c ≤ 0) :
    o.excess (m.backup t s (rule s) v) c ≤ 0 := by
  simp only [deterministic, List.forall_mem_map, List.mem_range, backup, step] at h ⊢
  split <;> rename_i terminal <;> simp only [terminal, ↓reduceIte] at h
  · exact h 0 (by omega)
  · have over := allowed s hs terminal
    rw [show c = (rule s).mean fun _ => c by rw [Lottery.mean_const, over.1, Rat.mul_one]]
    refine Lottery.mean_mono over fun a ha => ?_
    simpa only [Lottery.mean_cons, Lottery.mean_nil, Rat.one_mul, Rat.add_zero] using h a (by omega)

end MDP
