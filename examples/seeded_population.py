"""DEAP's own (μ + λ) loop, started from a population that the shipped metamodel samples."""

import random

from deap import algorithms, tools

import neuroevo

random.seed(0)  # DEAP's algorithms draw from the global generator.
brief = {"extends": "mlp", "settings": {"rungs": [], "iterations": 600}}
toolbox = neuroevo.deap_toolbox("F5", space=brief, prior="builtin")
best = tools.HallOfFame(1)

population = toolbox.population(6)
algorithms.eaMuPlusLambda(population, toolbox, 6, 6, cxpb=0.3, mutpb=0.7, ngen=2, halloffame=best)

print("score and cost:", best[0].fitness.values)
print(best[0].genome.to_dict())
