/-! # Many steps: bounds on backups give bounds on the expected return. -/

/-- A sequence cannot be held above v by one that falls in proportion to the excess. -/
theorem limsup_le {excess a : Nat → Rat} {δ B : Rat} (hδ : 0 < δ) (falls : ∀ n, a (n + 1) ≤ a n)
    (pays : ∀ n, a (n + 1) ≤ a n - δ * excess n) (below : ∀ n, excess n ≤ a n + B) :
    ∀ ε > 0, ∃ N, ∀ n ≥ N, excess n ≤ ε := by
  intro ε hε
  have antitone (N n : Nat) (h : N ≤ n) : a n ≤ a N := by
    induction h with
    | refl => exact Rat.le_refl
    | step _ ih => exact Rat.le_trans (falls _) ih
  have bounded (k : Nat) : ∀ N, a N + B ≤ k * (δ * ε) → ∃ N, ∀ n ≥ N, excess n ≤ ε := by
    induction k with
    | zero => exact fun N h => ⟨N, fun n hn => by have := antitone N n hn; have := below n; clear falls pays below antitone; grind⟩
    | succ k ih =>
      refine fun N h => Classical.byCases (fun done => ⟨N, done⟩) fun often => ?_
      simp only [Classical.not_forall, Rat.not_le] at often
      obtain ⟨n, hn, large⟩ := often
      have := Rat.mul_lt_mul_of_pos_left large hδ
      have := antitone N n hn
      have := pays n
      exact ih (n + 1) (by clear falls pays below antitone ih; grind)
  let x := (a 0 + B) / (δ * ε)
  have : x < (x.floor + 1).toNat :=
    Std.lt_of_lt_of_le x.lt_floor_add_one (Rat.intCast_le_intCast.2 (Int.self_le_toNat _))
  exact bounded _ 0 (Rat.le_of_lt ((Rat.div_lt_iff (Rat.mul_pos hδ hε)).1 this))

namespace MDP

variable {m : MDP} {o : Objective} {π : Policy}

theorem play_succ (last n h s) : m.play π last (n + 1) h s =
    m.step h.length s (π h s) fun a r => m.play π last n ((s, a, r) :: h) := rfl

theorem play_affine (f g k : Nat → Rat) (c : Rat) (n h s) :
    m.play π (fun x => f x + c * (g x - k x)) n h s =
      m.play π f n h s + c * (m.play π g n h s - m.play π k n h s) := by
  induction n generalizing h s with
  | zero => rfl
  | succ n ih => simp only [play_succ, ← step_affine, ← ih]

variable (valid : ∀ t, m.Decides t → m.ValidAt t) (legal : m.Legal π)
include valid legal

/-- If j more steps that end in f beat g by at most c at time T, they do so by at most γⁿc from n steps before. -/
theorem play_mono {f g : Nat → Rat} {c : Rat} {T : Nat} (j : Nat) (hc : 0 ≤ c) (decides : ∀ t < T, m.Decides t)
    (last : ∀ h, h.length = T → ∀ s < m.size, o.excess (m.play π f j h s) (g s) ≤ c) (n : Nat) :
    ∀ h, h.length + n = T → ∀ s < m.size, o.excess (m.play π f (j + n) h s) (m.play π g n h s) ≤ m.γ ^ n * c := by
  induction n with
  | zero => simpa [play] using last
  | succ n ih =>
    intro h hT s hs
    have now := decides h.length (by omega)
    rw [Rat.pow_succ, Rat.mul_comm _ m.γ, Rat.mul_assoc, ← Nat.add_assoc, play_succ, play_succ]
    exact step_mono (valid _ now) hs (legal h now s hs) (Rat.mul_nonneg (Rat.pow_nonneg (valid _ now).1) hc)
      fun a r => ih ((s, a, r) :: h) (by simp; omega)

/-- One step more, to f, is no better than stopping at g. -/
theorem play_succ_le {f g : Nat → Rat} {n : Nat} {h : History} (decides : ∀ t < h.length + n, m.Decides t)
    (last : ∀ k, k.length = h.length + n → ∀ s < m.size, o.excess (m.backup k.length s (π k s) f) (g s) ≤ 0) :
    ∀ s < m.size, o.excess (m.play π f (n + 1) h s) (m.play π g n h s) ≤ 0 := by
  simpa only [Rat.mul_zero, Nat.add_comm] using play_mono valid legal 1 Rat.le_refl decides last n h rfl

/-- Values that no backup beats bound the return, if they are also what is paid at the end. -/
theorem play_le {V : Nat → Nat → Rat} {h : History} {s : Nat} (hs : s < m.size)
    (bound : ∀ k, m.Decides k.length → ∀ s < m.size,
      o.excess (m.backup k.length s (π k s) (V (k.length + 1))) (V k.length s) ≤ 0)
    (n : Nat) (decides : ∀ t < h.length + n, m.Decides t) :
    o.excess (m.play π (V (h.length + n)) n h s) (V h.length s) ≤ 0 := by
  induction n with
  | zero => exact Std.le_of_eq (o.excess_self _)
  | succ n ih =>
    have earlier (t) (ht : t < h.length + n) := decides t (by omega)
    refine o.excess_trans (play_succ_le valid legal earlier (fun k hk => ?_) s hs) (ih earlier)
    simpa only [hk, Nat.add_assoc] using bound k (decides _ (by omega))

/-- The same with the payoff at the end, where that beats the values by at most M. -/
theorem return_le {V : Nat → Nat → Rat} {h : History} {s n : Nat} {M : Rat} (hs : s < m.size)
    (bound : ∀ k, m.Decides k.length → ∀ s < m.size,
      o.excess (m.backup k.length s (π k s) (V (k.length + 1))) (V k.length s) ≤ 0)
    (decides : ∀ t < h.length + n, m.Decides t) (hM : 0 ≤ M)
    (last : ∀ x < m.size, o.excess (m.payoff x) (V (h.length + n) x) ≤ M) :
    o.excess (m.play π m.payoff n h s) (V h.length s) ≤ m.γ ^ n * M := by
  refine o.excess_trans ?_ (play_le valid legal hs bound n decides)
  simpa only [Nat.zero_add] using play_mono valid legal 0 hM decides (fun _ _ => last) n h rfl s hs

/-- At γ = 1, play that ends in the potential U gets worse by δ times each excess over V, so the excess dies out. -/
theorem total_le {V U : Nat → Rat} {δ : Rat} {h : History} {s : Nat} (hs : s < m.size) (hδ : 0 < δ) (hγ : m.γ = 1)
    (decides : ∀ t, m.Decides t)
    (bound : ∀ k, ∀ s < m.size, o.excess (m.backup k.length s (π k s) V) (V s) ≤ 0)
    (falls : ∀ k, ∀ s < m.size, o.excess (m.backup k.length s (π k s) U) (U s) ≤ 0)
    (pays : ∀ k, ∀ s < m.size, o.excess (m.backup k.length s (π k s) U) (U s + δ * (V s - m.payoff s)) ≤ 0) :
    ∀ ε > 0, ∃ N, ∀ n ≥ N, o.excess (m.play π m.payoff n h s) (V s) ≤ ε := by
  obtain ⟨B, hB, gap, -⟩ := exists_max (fun x => o.excess (m.payoff x) (U x)) m.size
  refine limsup_le (a := fun n => o.excess (m.play π U n h s) (V s)) (B := B) hδ ?_ ?_ ?_ <;> intro n
  · have := play_succ_le (h := h) (n := n) valid legal (fun t _ => decides t) (fun k _ => falls k) s hs
    clear valid bound falls pays gap
    cases o <;> simp only [Objective.excess] at * <;> grind
  · have paid := play_succ_le (h := h) (n := n) valid legal (fun t _ => decides t) (fun k _ => pays k) s hs
    have := play_le (V := fun _ => V) (h := h) valid legal hs (fun k _ => bound k) n fun t _ => decides t
    have := Rat.mul_le_mul_of_nonneg_left this (Rat.le_of_lt hδ)
    rw [play_affine] at paid
    clear valid bound falls pays gap
    cases o <;> simp only [Objective.excess] at * <;> grind
  · have := play_mono (f := m.payoff) valid legal 0 hB (fun t _ => decides t) (fun _ _ => gap) n h rfl s hs
    rw [Nat.zero_add, hγ, Lean.Grind.Semiring.one_pow] at this
    clear valid bound falls pays gap
    cases o <;> simp only [Objective.excess] at * <;> grind

end MDP
