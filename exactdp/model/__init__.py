"""What an MDP is: states, actions, exact numbers and policies."""
