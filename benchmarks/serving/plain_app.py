"""The app that people write by hand: Flask and a pickled scikit-learn model."""

import pickle
from pathlib import Path

import numpy as np
from flask import Flask, request

app = Flask(__name__)
models = {path.parent.name: pickle.loads(path.read_bytes()) for path in Path().glob("*/model.pkl")}


@app.post("/<name>")
def predict(name):
    model = models[name]
    score = getattr(model, "decision_function", None) or model.predict_proba
    values = score(np.array(request.get_json()["rows"]))
    winners = values.argmax(axis=1) if values.ndim == 2 else (values > 0).astype(int)
    return {"labels": model.classes_[winners].tolist(), "decision_values": values.tolist()}
