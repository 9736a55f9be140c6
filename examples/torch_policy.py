"""Trains a network to balance the cart-pole, by gradients through the simulator."""

import kinegraph as kg
import torch


def train(device: str = "auto", iterations: int = 100, worlds: int = 32) -> list[float]:
    torch.manual_seed(0)
    model = kg.Model("bundled:/robots/cartpole.xml", device)
    policy = torch.nn.Sequential(
        torch.nn.Linear(4, 32), torch.nn.Tanh(), torch.nn.Linear(32, 1), torch.nn.Tanh()
    )
    optimizer = torch.optim.Adam(policy.to(model.device).parameters(), 0.02)
    losses = []
    for iteration in range(iterations):
        qpos, qvel = 0.1 * torch.randn(2, worlds, 2, device=model.device)
        loss = torch.zeros((), device=model.device)
        for _ in range(20):
            ctrl = policy(torch.cat([qpos, qvel], 1))[:, None].expand(-1, 4, -1)  # held for four steps
            out = kg.torch.rollout(model, qpos, qvel, ctrl)
            qpos, qvel = out.qpos[:, -1], out.qvel[:, -1]
            loss = (
                loss + (qpos[:, 1].square() + 0.1 * qpos[:, 0].square() + 0.01 * qvel.square().sum(1)).mean()
            )
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(policy.parameters(), 1)
        optimizer.step()
        losses.append(loss.item())
        if iteration % 20 == 0:
            print(f"iteration {iteration}: loss {losses[-1]:.3f}")
    return losses


if __name__ == "__main__":
    print(f"at the end: loss {train()[-1]:.3f}")
