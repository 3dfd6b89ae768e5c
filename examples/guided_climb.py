"""Learn a metamodel on one problem, and let it guide a hill climb on another."""

import neuroevo

source = neuroevo.search("F1", out="runs/climb/F1", evaluations=16, finalists=False)
prior = neuroevo.learn([source])

run = neuroevo.search("F5", out="runs/climb/F5", prior=prior, strategy="climb", evaluations=16)
print(run.to_dataframe()[["id", "parents", "operator", "status", "score"]].to_string(index=False))
