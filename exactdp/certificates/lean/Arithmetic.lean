/-! # Arithmetic for the kernel, which is quick with natural numbers and slow with `Rat`. -/

/-- (plus − minus) / den, never reduced. -/
structure Ratio where
  (plus minus den : Nat)

namespace Ratio

def Is (x : Ratio) (q : Rat) := 0 < x.den ∧ q * x.den = x.plus - x.minus

def of (q : Rat) : Ratio :=
  match q.num with
  | .ofNat n => ⟨n, 0, q.den⟩
  | .negSucc n => ⟨0, n.succ, q.den⟩

def add : Ratio → Ratio → Ratio
  | ⟨a, b, d⟩, ⟨x, y, e⟩ => ⟨(a.mul e).add (x.mul d), (b.mul e).add (y.mul d), d.mul e⟩

def mul : Ratio → Ratio → Ratio
  | ⟨a, b, d⟩, ⟨x, y, e⟩ => ⟨(a.mul x).add (b.mul y), (a.mul y).add (b.mul x), d.mul e⟩

def le : Ratio → Ratio → Bool
  | ⟨a, b, d⟩, ⟨x, y, e⟩ => ((a.mul e).add (y.mul d)).ble ((x.mul d).add (b.mul e))

def mean {α} (l : Lottery α) (f : α → Ratio) : Ratio := l.foldr (fun x => ((of x.1).mul (f x.2)).add) ⟨0, 0, 1⟩

variable {x y : Ratio} {p q : Rat}

theorem of_is (q : Rat) : (of q).Is q := by
  have : q * q.den = q.num := by
    conv => lhs; lhs; rw [← q.mkRat_self, Rat.mkRat_eq_div]
    exact Rat.div_mul_cancel (by simp [q.den_nz])
  unfold of
  split <;> rename_i h <;> refine ⟨q.den_pos, ?_⟩ <;> rw [this, h]
  · simp [Rat.sub_eq_add_neg, Rat.add_zero, Rat.intCast_natCast]
  · simp [Rat.sub_eq_add_neg, Rat.zero_add, Int.negSucc_eq, Rat.intCast_natCast]

theorem Is.add (hx : x.Is p) (hy : y.Is q) : (x.add y).Is (p + q) := by
  refine ⟨Nat.mul_pos hx.1 hy.1, ?_⟩
  have := hx.2; have := hy.2
  simp only [Ratio.add, Nat.mul_eq, Nat.add_eq, Rat.natCast_add, Rat.natCast_mul]
  grind only

theorem Is.mul (hx : x.Is p) (hy : y.Is q) : (x.mul y).Is (p * q) := by
  refine ⟨Nat.mul_pos hx.1 hy.1, ?_⟩
  have := hx.2; have := hy.2
  simp only [Ratio.mul, Nat.mul_eq, Nat.add_eq, Rat.natCast_add, Rat.natCast_mul]
  grind only

theorem Is.le (hx : x.Is p) (hy : y.Is q) : x.le y ↔ p ≤ q := by
  have scaled := Rat.mul_lt_mul_right (a := q) (b := p) (Rat.natCast_pos.2 (Nat.mul_pos hx.1 hy.1))
  rw [← Rat.not_lt, ← scaled, Rat.natCast_mul, ← Rat.mul_assoc p, hx.2, Rat.mul_comm x.den, ← Rat.mul_assoc q, hy.2]
  simp only [Ratio.le, Nat.ble_eq, Nat.mul_eq, Nat.add_eq, ← Rat.natCast_le_natCast, Rat.natCast_add, Rat.natCast_mul]
  clear scaled hx hy
  grind only

theorem mean_is {α} (l : Lottery α) {f : α → Ratio} {g : α → Rat} (h : ∀ a, (f a).Is (g a)) :
    (mean l f).Is (l.mean g) := by
  induction l with
  | nil => exact of_is 0
  | cons a _ ih => exact ((of_is a.1).mul (h a.2)).add ih

/-- v s, with s made a numeral first, so that the kernel finds repeated calls in its cache. -/
def entry (v : Nat → Rat) (s : Nat) : Ratio := s.casesOn (of (v 0)) fun k => of (v (k + 1))

theorem entry_is (v : Nat → Rat) (s : Nat) : (entry v s).Is (v s) := by cases s <;> exact of_is _

def backup (m : MDP) (t s : Nat) (choice : Lottery Nat) (v : Nat → Rat) : Ratio :=
  bif (m.actions t s).isEmpty then of (m.payoff s) else
    mean choice fun a => mean ((m.actions t s).getD a []) fun x => (of x.2).add ((of m.γ).mul (entry v x.1))

theorem backup_is (m : MDP) (t s choice v) : (backup m t s choice v).Is (m.backup t s choice v) := by
  simp only [backup, MDP.backup, MDP.step, Bool.cond_eq_ite, List.isEmpty_iff]
  split
  · exact of_is _
  · exact mean_is _ fun _ => mean_is _ fun _ => (of_is _).add ((of_is _).mul (entry_is ..))

def noBetter : Objective → Ratio → Ratio → Bool
  | .max, x, y => x.le y
  | .min, x, y => y.le x

theorem Is.noBetter (hx : x.Is p) (hy : y.Is q) (o : Objective) : noBetter o x y ↔ o.excess p q ≤ 0 := by
  cases o <;> simp only [Ratio.noBetter, Objective.excess, hx.le hy, hy.le hx, Rat.sub_right_le_iff_le_add, Rat.zero_add]

instance {α} (l : Lottery α) (P : α → Prop) [DecidablePred P] : Decidable (l.Over P) :=
  let sum := mean l fun _ => of 1
  decidable_of_iff (sum.le (of 1) && (of 1).le sum && l.all fun x => (of 0).le (of x.1) && P x.2) <| by
    have is : sum.Is _ := mean_is l fun _ => of_is 1
    simp only [Bool.and_eq_true, List.all_eq_true, decide_eq_true_eq, is.le (of_is 1), (of_is 1).le is,
      (of_is 0).le (of_is _), ← Rat.le_antisymm_iff, Lottery.Over]

end Ratio
