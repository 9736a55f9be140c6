"""Plays a task as a Gymnasium vector environment: once with no action, once under a linear controller."""

import kinegraph as kg
import numpy as np


def compare(device: str = "auto") -> list[float]:
    task = kg.Task("cartpole", start_keyframe="upright", set={"policy.push": 0})
    env = kg.gymnasium.VectorEnv(task, 64, device=device)
    returns = []
    # The observations are the cart's place, the sine and cosine of the pole's angle, and the two speeds.
    for gains in (np.zeros(5), np.array([0.3, 4, 0, 0.4, 0.9])):
        observations, _ = env.reset(seed=0)
        standing, total = observations[:, 2] > 0.98, 0.0  # half of the episodes start at any angle
        for _ in range(100):
            observations, rewards, *_ = env.step(observations @ gains[:, None])
            total += rewards[standing].mean()
        returns.append(float(total))
    return returns


if __name__ == "__main__":
    print("the mean return is {:.1f} with no action, and {:.1f} under the controller".format(*compare()))
