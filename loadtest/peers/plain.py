"""Plain FastAPI: a route that does one 32-wide NumPy product and learns nothing, and an empty one."""

import os

import numpy as np
from fastapi import FastAPI

chance = np.random.default_rng(0)
users = chance.normal(size=(50_000, 32)).astype(np.float32)
items = chance.normal(size=(int(os.environ["ITEMS"]), 32)).astype(np.float32)
app = FastAPI()


@app.get("/recommend/{user_id}")
async def recommend(user_id: str, n: int = 10):
    scores = items @ users[int(user_id[1:])]
    top = np.argpartition(scores, -n)[-n:]
    return {"items": top[np.argsort(-scores[top])].tolist()}


@app.get("/empty")
async def empty():
    return {}
