/-! # The book: theorems for every finite MDP. They are about the rows of time t, which may be any. -/

/-- What is at most γ times each of its bounds is at most 0. -/
theorem maximum_principle {d : Nat → Rat} {n : Nat} {γ : Rat} (hγ : γ < 1)
    (shrinks : ∀ c, 0 ≤ c → (∀ s < n, d s ≤ c) → ∀ s < n, d s ≤ γ * c) : ∀ s < n, d s ≤ 0 := by
  obtain ⟨c, hc, bound, rfl | ⟨x, hx, top⟩⟩ := exists_max d n
  · exact bound
  · have : ¬0 < c := fun positive => by
      have := Rat.mul_lt_mul_of_pos_right hγ positive
      have := shrinks c hc bound x hx
      grind
    exact fun s hs => Rat.le_trans (bound s hs) (Rat.not_lt.1 this)

theorem abs_le_iff {x y c : Rat} : (x - y).abs ≤ c ↔ ∀ o : Objective, o.excess x y ≤ c := by
  refine ⟨fun h o => ?_, fun h => ?_⟩
  · cases o <;> grind [Objective.excess, Rat.abs]
  · have := h .max; have := h .min
    grind [Objective.excess, Rat.abs]

theorem Lottery.certain {P : Nat → Prop} {a : Nat} (h : P a) : Over [(1, a)] P :=
  ⟨by simp [mean, Rat.add_zero], List.forall_mem_singleton.2 ⟨Rat.natCast_nonneg (a := 1), h⟩⟩

namespace MDP

/-- Every model has a policy, so a claim about all policies is not empty. -/
theorem exists_policy (m : MDP) : ∃ π, m.Legal π :=
  ⟨fun _ _ => [(1, 0)], fun _ _ _ _ h => Lottery.certain (List.length_pos_iff.2 h)⟩

/-- P_π v. Its row at a terminal state is 0. -/
def P (m : MDP) (t : Nat) (π : Nat → Lottery Nat) (v : Nat → Rat) (s : Nat) : Rat :=
  if m.actions t s = [] then 0 else (π s).mean fun a => ((m.actions t s).getD a []).mean fun (next, _) => v next

/-- T_π v. -/
def T (m : MDP) (t : Nat) (π : Nat → Lottery Nat) (v : Nat → Rat) (s : Nat) : Rat := m.backup t s (π s) v

/-- T* v: the best backup of a single action. -/
def Tstar (m : MDP) (t : Nat) (o : Objective) (v : Nat → Rat) (s : Nat) : Rat :=
  let Q a := m.backup t s [(1, a)] v
  (List.range (m.actions t s).length).foldr (fun a best => if o.excess (Q a) best ≤ 0 then best else Q a) (Q 0)

variable {m : MDP} {t : Nat} {π π' : Nat → Lottery Nat} {u v : Nat → Rat} {c : Rat}

theorem T_sub_T (s : Nat) : m.T t π u s - m.T t π v s = m.γ * m.P t π (fun x => u x - v x) s := by
  have scale {α} (l : Lottery α) (f g k : α → Rat) (h : ∀ x, f x - g x = m.γ * k x) :
      l.mean f - l.mean g = m.γ * l.mean k := by
    induction l <;> simp only [Lottery.mean_cons, Lottery.mean_nil] <;> grind
  unfold T backup step P
  split
  · grind
  · exact scale _ _ _ _ fun a => scale _ _ _ _ fun x => by grind

variable (valid : m.ValidAt t)
include valid

/-- Theorem 3, for T_π: ‖u − v‖ ≤ c gives ‖T_π u − T_π v‖ ≤ γc. -/
theorem T_contraction (allowed : m.Allows t π) (h : ∀ s < m.size, (u s - v s).abs ≤ c) :
    ∀ s < m.size, (m.T t π u s - m.T t π v s).abs ≤ m.γ * c := fun s hs =>
  abs_le_iff.2 fun o => backup_mono valid hs (allowed s hs) (Rat.le_trans Rat.abs_nonneg (h s hs))
    fun x hx => abs_le_iff.1 (h x hx) o

/-- Theorem 3, for T*. -/
theorem Tstar_contraction (o : Objective) (h : ∀ s < m.size, (u s - v s).abs ≤ c) :
    ∀ s < m.size, (m.Tstar t o u s - m.Tstar t o v s).abs ≤ m.γ * c := by
  intro s hs
  have each (a) (ha : m.actions t s ≠ [] → a < (m.actions t s).length) :
      (m.backup t s [(1, a)] u - m.backup t s [(1, a)] v).abs ≤ m.γ * c :=
    abs_le_iff.2 fun o => backup_mono valid hs (fun acts => Lottery.certain (ha acts))
      (Rat.le_trans Rat.abs_nonneg (h s hs)) fun x hx => abs_le_iff.1 (h x hx) o
  have best {a b x y e : Rat} (_ : (a - b).abs ≤ e) (_ : (x - y).abs ≤ e) :
      ((if o.excess a x ≤ 0 then x else a) - if o.excess b y ≤ 0 then y else b).abs ≤ e := by
    clear valid h each
    cases o <;> simp only [Objective.excess, Rat.abs] at * <;> grind
  have actions : ∀ a ∈ List.range (m.actions t s).length, a < (m.actions t s).length := fun _ => List.mem_range.1
  unfold Tstar
  generalize List.range _ = l at actions
  induction l with
  | nil => exact each 0 List.length_pos_iff.2
  | cons a l ih => exact best (each a fun _ => actions a (.head _)) (ih fun b hb => actions b (.tail _ hb))

variable (discounted : m.γ < 1)
include discounted

/-- Where v − γPv is 0 in the first k states, and v is 0 in the others, v is 0. -/
theorem kernel_of_block (allowed : m.Allows t π) (k : Nat) (inside : ∀ s < k, v s - m.γ * m.P t π v s = 0)
    (outside : ∀ s < m.size, k ≤ s → v s = 0) : ∀ s < m.size, v s = 0 := by
  have small := maximum_principle (d := fun s => (v s - 0).abs) (n := m.size) discounted fun c hc bound s hs => by
    have contracts := T_contraction (v := fun _ => 0) valid allowed bound s hs
    have zero (x : Rat) : x - 0 = x := by grind
    simp only [T_sub_T, zero] at contracts ⊢
    by_cases h : s < k
    · rwa [show v s = m.γ * m.P t π v s by have := inside s h; grind only]
    · rw [outside s hs (by omega)]; exact Rat.mul_nonneg valid.1 hc
  intro s hs
  have := small s hs
  grind only [Rat.abs]

/-- Theorem 1: I − γP has a trivial kernel. -/
theorem kernel_trivial (allowed : m.Allows t π) (h : ∀ s < m.size, v s - m.γ * m.P t π v s = 0) :
    ∀ s < m.size, v s = 0 :=
  kernel_of_block valid discounted allowed m.size h fun _ _ _ => by omega

/-- Theorem 1: V = T_π V has a solution, so every policy has values. The proof eliminates one state at a time. -/
theorem exists_values (allowed : m.Allows t π) : ∃ V : Nat → Rat, ∀ s < m.size, m.T t π V s = V s := by
  suffices ∀ k ≤ m.size, ∀ b : Nat → Rat, ∃ V : Nat → Rat, (∀ s < k, m.T t π V s = V s) ∧ ∀ s ≥ k, V s = b s from
    (this _ (Nat.le_refl _) fun _ => 0).imp fun _ h => h.1
  intro k
  induction k with
  | zero => exact fun _ b => ⟨b, nofun, fun _ _ => rfl⟩
  | succ k ih =>
    intro hk b
    obtain ⟨u, fixed_u, rest_u⟩ := ih (by omega) fun s => if s = k then 1 else b s
    obtain ⟨v, fixed_v, rest_v⟩ := ih (by omega) fun s => if s = k then 0 else b s
    have pivot : 1 - (m.T t π u k - m.T t π v k) ≠ 0 := fun singular => by
      have := kernel_of_block (v := fun x => u x - v x) valid discounted allowed (k + 1)
        (fun s hs => by rw [← T_sub_T]; clear valid allowed ih; grind) (by clear valid allowed ih; grind) k hk
      clear valid allowed ih; grind
    obtain ⟨x, hx⟩ : ∃ x, x * _ = m.T t π v k := ⟨_, Rat.div_mul_cancel pivot⟩
    have affine (s) : m.T t π (fun s => v s + x * (u s - v s)) s = m.T t π v s + x * (m.T t π u s - m.T t π v s) :=
      step_affine (π s) (fun _ _ => v) (fun _ _ => u) (fun _ _ => v) x
    clear valid allowed ih
    exact ⟨fun s => v s + x * (u s - v s), fun s hs => by rw [affine]; by_cases s = k <;> grind, by grind⟩

/-- Theorem 6: if V is π's values, V' is π''s, and one step of π' is no worse than V, then V' is no worse than V. -/
theorem policy_improvement {V V' : Nat → Rat} (o : Objective) (allowed : m.Allows t π')
    (values : ∀ s < m.size, m.T t π' V' s = V' s) (improves : ∀ s < m.size, o.excess (V s) (m.T t π' V s) ≤ 0) :
    ∀ s < m.size, o.excess (V s) (V' s) ≤ 0 := by
  refine maximum_principle discounted fun c hc bound s hs => ?_
  have : o.excess (m.T t π' V s) (m.T t π' V' s) ≤ m.γ * c := backup_mono valid hs (allowed s hs) hc bound
  have := improves s hs
  have := values s hs
  clear valid allowed values improves bound
  cases o <;> simp only [Objective.excess] at * <;> grind

end MDP
