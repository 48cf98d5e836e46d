import pytest
import torch


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """A test of the GPU also runs on the processor, so that it cannot rot unseen."""
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    return request.param
