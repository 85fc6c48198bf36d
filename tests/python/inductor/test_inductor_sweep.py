"""Public architectures, most with fewer layers than usual. `-m sweep -s` prints the figures."""

import pytest

pytest.importorskip("torch")

import torch
from inductor_harness import compiled, real_peak
from inductor_models import Case

import memreuse

pytestmark = pytest.mark.sweep

VISION = {
    "resnet18": lambda m: m.resnet18(),
    "squeezenet": lambda m: m.squeezenet1_1(),
    "mobilenet_v3": lambda m: m.mobilenet_v3_small(),
    "shufflenet": lambda m: m.ShuffleNetV2([2, 2, 2], [24, 48, 96, 192, 256]),
    "densenet": lambda m: m.DenseNet(block_config=(3, 3)),
    "convnext": lambda m: m.ConvNeXt(
        [m.convnext.CNBlockConfig(32, 64, 1), m.convnext.CNBlockConfig(64, None, 2)]
    ),
    "vit": lambda m: m.VisionTransformer(64, 16, 2, 4, 64, 128),
    "swin": lambda m: m.SwinTransformer([4, 4], 32, [2, 1], [2, 4], [4, 4]),
    "resnet10_training": lambda m: m.ResNet(m.resnet.BasicBlock, [1, 1, 1, 1]),
    "densenet_training": lambda m: m.DenseNet(block_config=(2,)),
}
SIZES = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 128}
TEXT = {
    "bert": lambda t: t.BertModel(t.BertConfig(**SIZES, intermediate_size=128)),
    "gpt2": lambda t: t.GPT2LMHeadModel(t.GPT2Config(**SIZES)),
    "llama": lambda t: t.LlamaForCausalLM(t.LlamaConfig(**SIZES, intermediate_size=128)),
    "t5": lambda t: t.T5EncoderModel(t.T5Config(**SIZES, d_kv=16, d_ff=128)),
    "gpt2_training": lambda t: t.GPT2LMHeadModel(t.GPT2Config(**SIZES, use_cache=False)),
}


def build(name):
    if name in VISION:
        model = VISION[name](pytest.importorskip("torchvision.models"))
        example = torch.randn(2, 3, 64, 64)
    else:
        model = TEXT[name](pytest.importorskip("transformers"))
        example = torch.randint(128, (2, 32))
    training = name.endswith("_training")
    return Case(model.train(training), (example,), grad=training)


@pytest.mark.parametrize("memory_planning", [False, True])
@pytest.mark.parametrize("name", [*VISION, *TEXT])
def test_passes_with_the_real_peak(name, memory_planning):
    with compiled(build(name), memory_planning) as made:
        document = made.document(name)
        report, real = memreuse.check(document), real_peak(made)
    (arena,) = document["plan"]["arenas"]
    print(name, memory_planning, arena, real, report.arenas[0].peak_live, report.counts)
    assert report.counts.keys() <= {"idle-at-peak", "unused-tensor"}, str(report)
    assert arena["attrs"]["peak_allocated"] == real
