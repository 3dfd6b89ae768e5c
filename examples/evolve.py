"""An evolutionary search on your own array, and samples from its model."""

from sklearn.datasets import make_moons

import neuroevo

X, y = make_moons(3000, noise=0.05, random_state=0)
run = neuroevo.search(X, y, out="runs/moons", evaluations=30)

print(run.summary())
print(run.model.sample(5, label=1, seed=0))
