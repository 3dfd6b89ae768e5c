"""Learn a metamodel on one problem, and let it guide a hill climb on another."""

import neuroevo

brief = {"evaluations": 16, "iterations": 900, "finalists": False}
source = neuroevo.search("F1", out="runs/climb/F1", **brief)
prior = neuroevo.learn([source])

run = neuroevo.search("F5", out="runs/climb/F5", prior=prior, strategy="climb", **brief)
print(run.to_dataframe()[["id", "parents", "operator", "status", "score"]].to_string(index=False))
