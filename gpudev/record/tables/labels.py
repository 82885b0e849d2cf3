"""Derives a label for people from a name, for the rows and members that give none themselves."""

import re

ACRONYMS = """amd api astc av1 avc bc cig cpu d3d11 d3d12 dma dp4a dpas etc2 eu fd fma fp
    fp32 gpu hdr icd id il ip ipc kmt ldr lod luid lz4 mps numa nvidia nvk p2p pci radv rdma rte rtz
    sc sgpr simd sm spir svm tcc uuid v3dv vgpr vmm vp9 yuv""".split()

# Lower-case words, and runs of them, that are not simply capitalised.
SPELLINGS = {word: word.upper() for word in ACRONYMS} | {
    "addr": "Address", "align": "Alignment", "alloc": "Allocation", "args": "Arguments",
    "b float16": "BFloat16", "builtins": "Built-Ins", "built in": "Built-In",
    "cacheline": "Cache Line", "config": "Configuration", "coreavi": "CoreAVI", "cxx": "C++",
    "dim": "Dimension", "dma buf": "DMA-BUF", "eus": "EUs", "exec": "Execution",
    "float8": "FP8", "float16": "FP16", "float32": "FP32", "float64": "FP64",
    "gfxip": "GFX IP", "ggp": "GGP", "gpu direct": "GPUDirect", "h264": "H.264", "h265": "H.265",
    "ils": "ILs", "kosmickrisp": "KosmicKrisp", "llvmpipe": "LLVMpipe", "maximum": "Max",
    "mem": "Memory", "mempool": "Memory Pool", "min max": "Min/Max", "minmax": "Min/Max",
    "moltenvk": "MoltenVK", "multi device": "Multi-Device", "multi gpu": "Multi-GPU",
    "multinode": "Multi-Node", "nan": "NaN", "non coherent": "Non-Coherent",
    "non resident": "Non-Resident", "non solid": "Non-Solid", "non uniform": "Non-Uniform",
    "num": "Number of", "ops": "Operations", "out of order": "Out-of-Order",
    "panvk": "PanVK", "pcie": "PCIe", "per stage": "Per-Stage", "posix": "POSIX",
    "read only": "Read-Only", "read write": "Read-Write", "real time": "Real-Time",
    "sgprs": "SGPRs", "spirv": "SPIR-V", "src": "Source", "sub devices": "Sub-Devices",
    "sub group": "Sub-Group", "sub groups": "Sub-Groups", "sub pixel": "Sub-Pixel",
    "sub slice": "Sub-Slice", "sub slices": "Sub-Slices", "sub texel": "Sub-Texel",
    "surfacecubemap": "Cubemap Surface", "swiftshader": "SwiftShader",
    "texturecubemap": "Cubemap Texture", "update after bind": "Update-After-Bind",
    "verisilicon": "VeriSilicon", "vgprs": "VGPRs", "work group": "Work-Group",
    "work item": "Work-Item", "workgroup": "Work-Group", "ycbcr": "YCbCr",
    "integer dot product accumulating saturating": "Saturating Dot Product",
    "integer dot product": "Integer Dot Product", "mixed signedness": "Mixed",
    "max descriptor set": "Max Per-Set", "max per stage descriptor": "Max Per-Stage",
    "signed zero inf nan preserve": "Preserves Signed Zero, Inf and NaN in",
    "coarse grain": "Coarse-Grain", "fine grain": "Fine-Grain", "load store": "Load/Store",
    "cross device": "Cross-Device", "single device": "Single-Device", "per set": "Per-Set",
    "per vertex": "Per-Vertex", "per patch": "Per-Patch", "multi draw": "Multi-Draw",
    "multi viewport": "Multi-Viewport", "multi instance": "Multi-Instance",
    "denorm preserve": "Preserves Denormals in", "denorm flush to zero": "Flushes Denormals in",
}
LONGEST_RUN = max(len(run.split()) for run in SPELLINGS)

# Header capitalisation leaves these in lower case, except at the start.
MINOR_WORDS = {"and", "by", "for", "in", "of", "on", "per", "to"}

# A name's last word that says whose extension it is.
EXTENSIONS = {"altera": "Altera", "amd": "AMD", "arm": "Arm", "ext": "EXT", "img": "Imagination",
              "intel": "Intel", "khr": "KHR", "nv": "NVIDIA", "qcom": "Qualcomm"}


def split_words(name: str) -> list[str]:
    """Parts a size or a dimension from the word that it is joined to, and puts a qualifier, such
    as "2d", before its noun."""
    name = re.sub(r"(texture|surface|image)([123]d)\b", r"\2-\1", name)
    name = re.sub(r"(dimension|standard)([123]d)\b", r"\1-\2", name)
    name = re.sub(r"(?<=[a-wyz])(\d+(x\d+)?)-?bit\b", r"-\1bit", name)
    name = re.sub(r"vector-width-(\w+)", r"\1-vector-width", name)
    name = re.sub(r"(residency)(\d+)", r"\1-\2", name)
    return name.split("-")


def spell(word: str) -> str:
    if re.fullmatch(r"[123]d", word):
        return word.upper()
    if re.fullmatch(r"[\dx]+bit", word):
        return word.replace("x", "×").replace("bit", "-Bit")
    return word if word in MINOR_WORDS else word.capitalize()


def derive_label(name: str) -> str:
    words, spelled = split_words(name), []
    extension = EXTENSIONS[words.pop()] if len(words) > 1 and words[-1] in EXTENSIONS else ""
    while words:
        runs = (words[:length] for length in range(LONGEST_RUN, 0, -1))
        run = next((run for run in runs if " ".join(run) in SPELLINGS), words[:1])
        spelled.append(SPELLINGS.get(" ".join(run)) or spell(run[0]))
        words = words[len(run):]

    label = " ".join(spelled + [f"({extension})"] * bool(extension))
    return label[0].upper() + label[1:]
