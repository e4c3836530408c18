"""From a decoder's NV12 surface to a box in it, by way of PyTorch, with no copy and no wait."""

import torch

import gpumat


def network(images: torch.Tensor) -> torch.Tensor:
    """In a detector's place: the corners of what is white in the first image."""
    is_white, places = images[0, 0] > 0.9, torch.arange(640.0, device=images.device)
    dark = [~is_white.any(axis) for axis in (0, 1)]
    starts = [places.masked_fill(line, 640).min() for line in dark]
    return torch.stack(starts + [places.masked_fill(line, 0).max() + 1 for line in dark])


def detect(surface: torch.Tensor) -> torch.Tensor:
    """Every step is queued on PyTorch's current stream."""
    tensor, placements = gpumat.toTensor(
        surface, (640, 640), source="nv12", standard="bt709", fit="letterbox", dtype="float16"
    )
    box = network(torch.from_dlpack(tensor))
    return torch.from_dlpack(gpumat.boxesToSource(box, placements, box_format="xyxy"))


if __name__ == "__main__":
    surface = torch.full((1620, 1920), 128, dtype=torch.uint8, device="cuda")
    surface[300:600, 900:1200] = 235
    print(detect(surface).tolist())
