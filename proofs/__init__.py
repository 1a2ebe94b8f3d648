"""The theorem book. Each module states a theorem, proves it in words, and runs its check on generated models.

The words are the proof. A run on generated instances is evidence that the code agrees with it.
Throughout, ‖x‖ is the largest |x(s)|, terminal states have value 0, and rewards are maximised.
"""
