/-! # Definitions. The theorem at the end of a certificate is stated in these terms alone. -/

/-- Pairs of a probability and a result. -/
abbrev Lottery (α : Type) := List (Rat × α)
def Lottery.mean {α} (l : Lottery α) (f : α → Rat) : Rat := (l.map fun (p, x) => p * f x).sum
abbrev Lottery.Over {α} (l : Lottery α) (P : α → Prop) := l.mean (fun _ => 1) = 1 ∧ ∀ x ∈ l, 0 ≤ x.1 ∧ P x.2

/-- States, times and each state's actions are numbered from 0. A state with no actions is terminal. -/
structure MDP where
  size : Nat
  γ : Rat
  horizon : Option Nat
  actions : (t s : Nat) → List (Lottery (Nat × Rat))  -- Each gives a next state and a reward.
  payoff : (s : Nat) → Rat  -- Paid where play stops: in a terminal state, or when the steps run out.
abbrev MDP.Decides (m : MDP) (t : Nat) := ∀ T ∈ m.horizon, t < T
abbrev MDP.ValidAt (m : MDP) (t : Nat) := 0 ≤ m.γ ∧ m.γ ≤ 1 ∧ ∀ s < m.size, ∀ a ∈ m.actions t s, a.Over (·.1 < m.size)

/-- A policy draws an action, given the state and the history of states, actions and rewards. -/
abbrev History := List (Nat × Nat × Rat)
abbrev Policy := History → Nat → Lottery Nat
abbrev MDP.Allows (m : MDP) (t : Nat) (rule : Nat → Lottery Nat) :=
  ∀ s < m.size, m.actions t s ≠ [] → (rule s).Over (· < (m.actions t s).length)
def MDP.Legal (m : MDP) (π : Policy) := ∀ h, m.Decides h.length → m.Allows h.length (π h)

/-- The expected discounted return of n more steps, with `last` paid after them. -/
def MDP.play (m : MDP) (π : Policy) (last : Nat → Rat) : (n : Nat) → History → (s : Nat) → Rat
  | 0, _, s => last s
  | n + 1, h, s => if m.actions h.length s = [] then m.payoff s else
    (π h s).mean fun a => ((m.actions h.length s).getD a []).mean fun (next, r) =>
      r + m.γ * m.play π last n ((s, a, r) :: h) next

inductive Objective | max | min
/-- By how much x is better than y. -/
def Objective.excess : Objective → (x y : Rat) → Rat | max, x, y => x - y | min, x, y => y - x

/-- After any history and from any state, π does no better than V, which is given by time and state. -/
def MDP.NoBetter (m : MDP) (o : Objective) (π : Policy) (V : Nat → Nat → Rat) := ∀ h, ∀ s < m.size,
  let excess n := o.excess (m.play π m.payoff n h s) (V h.length s)
  match m.horizon with
  | some T => ∀ n, h.length + n = T → excess n ≤ 0
  | none =>
    if m.γ < 1 then ∀ M : Rat, (∀ x < m.size, (V 0 x - m.payoff x).abs ≤ M) → ∀ n, excess n ≤ m.γ ^ n * M
    else ∀ ε > (0 : Rat), ∃ N, ∀ n ≥ N, excess n ≤ ε

def MDP.Attains (m : MDP) (π : Policy) (V : Nat → Nat → Rat) :=
  (∀ t, m.Decides t → m.ValidAt t) ∧ m.Legal π ∧ m.NoBetter .max π V ∧ m.NoBetter .min π V
def MDP.Optimal (m : MDP) (o : Objective) (π : Policy) (V : Nat → Nat → Rat) :=
  m.Attains π V ∧ ∀ other, m.Legal other → m.NoBetter o other V
