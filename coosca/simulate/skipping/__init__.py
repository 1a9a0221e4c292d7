"""`--skip`: the reference runs the start of a program, and the hardware goes on from there.

`goal` says how far to go, and `hand_over` moves the state. What a user's device or unit keeps
inside it cannot be copied, so `journal` remembers how it was used, and `replay` does that again.
"""
