"""One training step in plain eager PyTorch: the baseline, and a check that shares no code.

Run by beside_torch.py in an environment of its own: python torch_step.py CASE.npz RESULT.npz
It writes the first batch's loss and gradients and the weights after all batches, then times a
pass over the batches for each line on its standard input.
"""

import sys
import time

import numpy as np
import torch
from torch import nn
from torch.nn import functional


class Agents(nn.Module):
    def __init__(self, weights: dict[str, torch.Tensor]) -> None:
        super().__init__()

        def linear(name: str) -> nn.Linear:
            return nn.Linear(*weights[f"{name}.weight"].shape)

        embedding, gates = weights["speaker.gru.input.weight"].shape
        self.aware = "speaker.both.weight" in weights
        layers = ["targets", "output", "symbols"] + ["distractors", "both"] * self.aware
        self.speaker = nn.ModuleDict({name: linear(f"speaker.{name}") for name in layers})
        self.listener = nn.ModuleDict({n: linear(f"listener.{n}") for n in ["symbols", "objects"]})
        self.speaker["gru"] = nn.GRUCell(embedding, gates // 3)
        self.listener["gru"] = nn.GRU(embedding, gates // 3)
        self.start = nn.Parameter(torch.empty(embedding))
        for name, parameter in self.by_stored_name().items():
            parameter.data = weights[name].t().contiguous()

    def by_stored_name(self) -> dict[str, nn.Parameter]:
        names = {"weight_ih": "input.weight", "weight_hh": "state.weight"}
        names |= {"bias_ih": "input.bias", "bias_hh": "state.bias"}
        stored = {}
        for name, parameter in self.named_parameters():
            layer, _, last = name.removesuffix("_l0").rpartition(".")
            stored[f"{layer or 'speaker'}.{names.get(last, last)}"] = parameter
        return stored

    def forward(
        self,
        speaker: torch.Tensor,
        listener: torch.Tensor,
        noise: torch.Tensor,
        temperature: float,
        length_cost: float,
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Loss and accuracy, from one-hot objects (B, 2g, F) and Gumbel noise (M, B, V)."""
        targets, distractors = (half.flatten(1) for half in speaker.chunk(2, dim=1))
        state = self.speaker["targets"](targets).relu()
        if self.aware:
            context = self.speaker["distractors"](distractors).relu()
            state = self.speaker["both"](torch.cat([state, context], 1)).tanh()
        inputs, symbols = self.start.expand(len(state), -1), []
        for gumbel in noise:
            state = self.speaker["gru"](inputs, state)
            symbols.append(((self.speaker["output"](state) + gumbel) / temperature).softmax(-1))
            inputs = self.speaker["symbols"](symbols[-1])
        end = torch.zeros_like(symbols[0])
        end[:, 0] = 1
        message = torch.stack([*symbols, end])

        states, _ = self.listener["gru"](self.listener["symbols"](message))
        logits = torch.einsum("tbh,boh->tbo", states, self.listener["objects"](listener).tanh())
        labels = torch.zeros_like(logits)
        labels[..., : logits.shape[-1] // 2] = 1
        losses = functional.binary_cross_entropy_with_logits(logits, labels, reduction="none")
        ends = message[..., 0]
        reached = torch.cat([torch.ones_like(ends[:1]), (1 - ends[:-1]).cumprod(0)])
        stops = (ends * reached).mean(1)
        costs = losses.mean((1, 2)) + length_cost * torch.arange(1, len(stops) + 1)
        return stops @ costs, stops.detach() @ ((logits > 0) == labels).float().mean((1, 2))


def main(case_file: str, result_file: str) -> None:
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    case = {name: torch.from_numpy(array) for name, array in np.load(case_file).items()}
    agents = Agents(case)
    temperature, length_cost, learning_rate = case["rates"].tolist()
    adam = torch.optim.Adam(agents.parameters(), learning_rate, fused=True)
    # Encoded ahead of the timing, as a stored dataset would be.
    speaker, listener = (
        functional.one_hot(case[agent].long(), int(case["values"])).flatten(-2).float()
        for agent in ("speaker", "listener")
    )
    batches = list(zip(speaker, listener, case["noise"], strict=True))

    def step(batch: tuple[torch.Tensor, ...]) -> tuple[torch.Tensor, torch.Tensor]:
        adam.zero_grad()
        loss, accuracy = agents(*batch, temperature, length_cost)
        loss.backward()
        adam.step()
        return loss.detach(), accuracy

    outcomes = [step(batches[0])]
    result = {name: p.grad.t().numpy().copy() for name, p in agents.by_stored_name().items()}
    outcomes += [step(batch) for batch in batches[1:]]
    np.savez(result_file, outcomes=np.array(outcomes), **result)
    print("ready", flush=True)
    for _ in sys.stdin:
        started, used = time.perf_counter(), time.process_time()
        for batch in batches:
            step(batch)
        print(time.perf_counter() - started, time.process_time() - used, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
