"""Support vector machines: one solver for every formulation, and the fitted learner."""
