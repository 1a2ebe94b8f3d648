-- The theory is left out here: `exactdp check` does not read it.

/-! # The answer. The next line holds it in JSON, for `exactdp check`. The theorem covers the values and the policy,
at every stage. It does not cover `optimal_actions` or `start_value`. -/
-- {"version": 2, "claim": "optimal values", "values": {"C1": "6", "C2": "8", "C3": "10", "FB": "6", "Sleep": "0"}, "policy": {"C1": "study", "C2": "study", "C3": "study", "FB": "quit"}, "rank": {"C1": 3, "C2": 2, "C3": 1, "FB": 4, "Sleep": 0}, "level": {"C1": 3, "C2": 2, "C3": 1, "FB": 4, "Sleep": 0}, "potential": {}, "optimal_actions": {"C1": ["study"], "C2": ["study"], "C3": ["study"], "FB": ["quit"]}, "model": {"gamma": "1", "objective": "max", "terminal": {"Sleep": "0"}, "transitions": [["C1", "study", "C2", "1", "-2"], ["C1", "facebook", "FB", "1", "-1"], ["C2", "study", "C3", "1", "-2"], ["C2", "sleep", "Sleep", "1", "0"], ["C3", "study", "Sleep", "1", "10"], ["C3", "pub", "C1", "1/5", "1"], ["C3", "pub", "C2", "2/5", "1"], ["C3", "pub", "C3", "2/5", "1"], ["FB", "facebook", "FB", "1", "-1"], ["FB", "quit", "C1", "1", "0"]]}}

set_option maxRecDepth 100000
set_option maxHeartbeats 0
noncomputable section

-- `mkRat 1 2` is 1/2, and `.neg 1` is −1.
def row (probability : Rat) (next : Nat) (reward : Rat) := (probability, next, reward)

def model : MDP where
  size := 5
  γ := 1
  horizon := none
  payoff := fun s => List.getD (α := Rat) [0, 0, 0, 0, 0] s 0
  actions := fun _ => fun s => List.getD (α := List (Lottery (Nat × Rat))) [
    -- 0 "C1"
    [
      -- 0 "study"
      [row 1 1 (.neg 2)],
      -- 1 "facebook"
      [row 1 3 (.neg 1)]],
    -- 1 "C2"
    [
      -- 0 "study"
      [row 1 2 (.neg 2)],
      -- 1 "sleep"
      [row 1 4 0]],
    -- 2 "C3"
    [
      -- 0 "study"
      [row 1 4 10],
      -- 1 "pub"
      [row (mkRat 1 5) 0 1, row (mkRat 2 5) 1 1, row (mkRat 2 5) 2 1]],
    -- 3 "FB"
    [
      -- 0 "facebook"
      [row 1 3 (.neg 1)],
      -- 1 "quit"
      [row 1 0 0]],
    -- 4 "Sleep"
    []] s []

def plan : Nat → Nat → Lottery Nat := fun _ => fun s => List.getD (α := Lottery Nat) [[(1, 0)], [(1, 0)], [(1, 0)], [(1, 1)], []] s []

def values : Nat → Nat → Rat := fun _ => fun s => List.getD (α := Rat) [6, 8, 10, 6, 0] s 0

theorem answer : model.Optimal .max (fun history => plan history.length) values :=
  MDP.optimal_of_check (plan := plan) ⟨fun _ _ => rfl, fun _ _ => rfl, fun _ _ => rfl⟩
    ⟨1, fun s => List.getD (α := Rat) [6, 8, 10, 6, 0] s 0⟩
    ⟨1, fun s => List.getD (α := Rat) [(.neg 18), (.neg 10), 0, (.neg 24), 0] s 0⟩
    ⟨1, fun s => List.getD (α := Rat) [6, 8, 10, 6, 0] s 0⟩
    (by decide +kernel)

/-- info: 'answer' depends on axioms: [propext, Classical.choice, Quot.sound] -/
#guard_msgs in #print axioms answer
#print axioms answer

