"""The script that an instructor would otherwise write: `python peer.py plain|tuned IN OUT`."""

import sys

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

kind, source, target = sys.argv[1:]
reader, writer = {"plain": ("openpyxl", "openpyxl"), "tuned": ("calamine", "xlsxwriter")}[kind]

table = pd.read_excel(source, engine=reader, dtype={"Student ID": str})
marks = table[["Final presentation", "Group chat", "Peer evaluation", "Report"]].to_numpy(float)
model = KMeans(5, n_init=10).fit(marks)
rank = (-model.cluster_centers_.mean(axis=1)).argsort().argsort()[model.labels_]
offset = marks - model.cluster_centers_[model.labels_]

table["Status"] = "graded"
table["Average"] = marks.mean(axis=1)
table["Cluster"] = np.array(list("ABCDF"))[rank]
table["Distance"] = np.sqrt((offset**2).mean(axis=1))
table["Cluster score"] = 95 - 10 * rank + np.sign(offset.sum(axis=1)) * table["Distance"]
table["Final score"] = table["Cluster score"].clip(0, 100).round(1)
table["Band"] = pd.cut(table["Final score"], [0, 60, 70, 80, 90, 101], right=False, labels=list("FDCBA"))
table.to_excel(target, engine=writer, index=False)
