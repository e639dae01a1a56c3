"""train.py EPOCHS: trains a small network on made-up points, alone or under torchrun."""

import os
import sys
import time

import torch
import wattmark
from torch.utils.data import DataLoader, Dataset, DistributedSampler


class Points(Dataset):
    """Loading takes a fixed time, so that a busy machine changes an epoch's length little."""

    def __init__(self):
        self.points = torch.randn(1024, 16)

    def __len__(self):
        return len(self.points)

    def __getitems__(self, indices):
        time.sleep(0.1)
        return [(self.points[i], int(self.points[i].sum() > 0)) for i in indices]


def main():
    torch.manual_seed(1)
    torch.set_num_threads(1)
    points = Points()
    model = torch.nn.Sequential(torch.nn.Linear(16, 32), torch.nn.ReLU(), torch.nn.Linear(32, 2))
    sampler = None
    if "RANK" in os.environ:
        torch.distributed.init_process_group("gloo")
        model = torch.nn.parallel.DistributedDataParallel(model)
        sampler = DistributedSampler(points)
    loader = DataLoader(points, batch_size=16, sampler=sampler, num_workers=2)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for epoch in range(int(sys.argv[1])):
        with wattmark.phase("epoch", work=len(loader.sampler)):
            if epoch == 0:
                time.sleep(3)  # As if kernels were being compiled.
            for inputs, labels in loader:
                loss = torch.nn.functional.cross_entropy(model(inputs), labels)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                if os.environ.get("RANK", "0") == "0":
                    wattmark.log(loss=loss.item())
    if sampler:
        torch.distributed.destroy_process_group()


if __name__ == "__main__":
    main()
