"""Frameworks that several kinds share."""

from mathmo import Framework

CONSTRAINT_PROGRAMMING = Framework(
    "constraint programming", "State the constraints and let CP-SAT propagate, learn clauses and branch.", slow=True
)
INTEGER_PROGRAMMING = Framework(
    "integer programming", "A linear model with integer variables, solved by branch and cut.", slow=True
)
