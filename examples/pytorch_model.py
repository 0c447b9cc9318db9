"""Export a PyTorch model with an open batch through torch-mlir, and run it on TensorOpt."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch_mlir import fx

import tensor_opt


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--dialect", choices=["linalg-on-tensors", "stablehlo"], default="linalg-on-tensors"
    )
    parser.add_argument("--save", type=Path, help="also write the program, for the tools")
    options = parser.parse_args()

    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Conv2d(3, 16, 3, padding=1),
        nn.BatchNorm2d(16),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(16 * 8 * 8, 10),
        nn.Softmax(-1),
    ).eval()
    exported = torch.export.export(
        model, (torch.randn(2, 3, 16, 16),), dynamic_shapes=({0: torch.export.Dim.DYNAMIC},)
    )
    text = str(fx.export_and_import(exported, output_type=options.dialect))
    if options.save:
        options.save.write_text(text)

    # The one compilation. A batch of 16 is typical, and any other runs too.
    function = tensor_opt.compile(text, estimates=[(16, 3, 16, 16)])
    for batch in 1, 5, 32:
        images = torch.randn(batch, 3, 16, 16)
        with torch.no_grad():
            expected = model(images).numpy()
        np.testing.assert_allclose(function(images.numpy()), expected, atol=1e-6)
        code = "general" if function.is_general(images) else "specialised"
        print(f"batch {batch}: PyTorch agrees with the {code} code")


if __name__ == "__main__":
    main()
