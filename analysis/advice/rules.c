/* docs/advice.md gives the measurements behind the shares. */
#include "analysis/advice/rules.h"

#include "analysis/advice/traits.h"

#include <math.h>

/* Pinned memory crosses PCIe 4 faster than this, and pageable memory slower. */
#define PINNED_BYTES_PER_SECOND 18e9
/* Of the tensor cores' peak: what aligned products reach, and more than plain arithmetic shows. */
#define BEST_TENSOR_USE 0.8
#define SOME_TENSOR_USE 0.1

static bool is_alone_with(const evidence_row *row, unsigned traits) {
    return row->role == ROLE_ALONE && row->traits & traits;
}

static double startup(const evidence_row *row) {
    return row->role == ROLE_STARTUP ? 0.7 : 0;
}

static double idle_gaps(const evidence_row *row) {
    return row->role == ROLE_WAIT || row->role == ROLE_CUT_WAIT ? 0.9 : 0;
}

/* A loader's batches would have to be copied to the GPU. */
static double waits_without_input(const evidence_row *row) {
    return row->has_uploads ? 0 : idle_gaps(row);
}

static double outside_graphs(const evidence_row *row) {
    return row->role == ROLE_LAUNCH_GAP && row->uses_graphs ? 0.9 : 0;
}

static double launch_bound(const evidence_row *row) {
    return row->role == ROLE_LAUNCH_GAP ? 0.9 : 0;
}

/* However a product is computed, its operands still come from DRAM. Here and below, fmin() and
 * fmax() pass over what no counter saw. */
static double at_most_the_computing(const evidence_row *row, double share) {
    return fmin(share, 1 - row->counted.streamed_share);
}

static bool could_use_tensor_cores(const evidence_row *row) {
    return (row->capability == 0 || row->capability >= 70) && is_alone_with(row, TRAIT_PRODUCT) &&
           !(row->traits & TRAIT_NO_TENSOR_FORM) && !(row->counted.tensor_use > SOME_TENSOR_USE);
}

static double plain_products(const evidence_row *row) {
    bool is_plain = could_use_tensor_cores(row) && row->traits & TRAIT_PLAIN;
    return is_plain ? at_most_the_computing(row, 0.75) : 0;
}

/* Its name says only that it is a product, but the counters show plain arithmetic. */
static double counted_products(const evidence_row *row) {
    bool is_plain = could_use_tensor_cores(row) && row->counted.tensor_use < SOME_TENSOR_USE / 10 &&
                    row->counted.arithmetic_share > row->counted.streamed_share + 0.25;
    return is_plain ? at_most_the_computing(row, 0.75) : 0;
}

static double unaligned_matmul(const evidence_row *row) {
    double share = fmin(0.6, 1 - row->counted.tensor_use / BEST_TENSOR_USE);
    return is_alone_with(row, TRAIT_UNALIGNED) ? at_most_the_computing(row, share) : 0;
}

static double unaligned_convolutions(const evidence_row *row) {
    return row->traits & TRAIT_CONVOLUTION ? unaligned_matmul(row) : 0;
}

/* A fused kernel still multiplies, so a product saves only what a pass would draw meanwhile. */
static double unfused_attention(const evidence_row *row) {
    if (row->role == ROLE_SCORES)
        return fmin(row->pass_share, 1);
    return row->role == ROLE_ATTENTION ? 1 : 0;
}

static double unfused_optimizer(const evidence_row *row) {
    return row->role == ROLE_OPTIMIZER ? 0.6 : 0;
}

/* A fused kernel still does the arithmetic, but for that on the addresses of strided tensors. */
static double chains(const evidence_row *row) {
    double kept = row->traits & TRAIT_CONTIGUOUS ? fmax(row->counted.arithmetic_share, 0) : 0;
    return row->role == ROLE_CHAIN ? (1 - row->fused_share) * (1 - kept) : 0;
}

static double normalisations(const evidence_row *row) {
    return row->role == ROLE_NORM ? 0.4 : 0;
}

static double losses(const evidence_row *row) {
    return row->role == ROLE_LOSS ? 0.65 : 0;
}

static double transfers(const evidence_row *row) {
    if (!is_alone_with(row, TRAIT_TO_DEVICE | TRAIT_TO_HOST))
        return 0;
    return row->bytes_per_second < PINNED_BYTES_PER_SECOND ? 0.85 : 0.5;
}

static double layouts(const evidence_row *row) {
    return is_alone_with(row, TRAIT_LAYOUT) ? 0.9 : 0;
}

static double casts(const evidence_row *row) {
    return is_alone_with(row, TRAIT_CAST) ? 0.5 : 0;
}

const advice_rule advice_rules[] = {
    {"startup",
     startup,
     0,
     1.4,
     "waiting before or after the work",
     false,
     {"Prepare data and compile before the job gets its GPU, keep what was compiled, and exit when "
      "the work is done."}},
    {"idle_gaps",
     waits_without_input,
     0.3,
     1.1,
     "waits for the host",
     false,
     {"No input is copied to the GPU, so look at what the host does before this launch. Do that "
      "while the GPU works, and read results back less often.",
      "No input is copied to the GPU, so look at what the host does before this launch. Call "
      ".item() and .cpu() less often, and save checkpoints in the background. If the time is "
      "Python's own, capture the whole step in a torch.cuda.CUDAGraph.",
      "No input is copied to the GPU, so look at what the host does before this launch. Call "
      "block_until_ready() and device_get() less often.",
      "No input is copied to the GPU, so look at what the host does before this launch. Call "
      ".item() and .cpu() less often, or use a larger batch."}},
    {"idle_gaps",
     idle_gaps,
     0.3,
     1.1,
     "waits between steps",
     false,
     {"Load data and write checkpoints while the GPU works, and read results back less often.",
      "Give the DataLoader num_workers=4 and pin_memory=True, call .item() and .cpu() less often, "
      "and save checkpoints in the background. In Trainer: dataloader_num_workers=4 and "
      "logging_nan_inf_filter=False.",
      "Prefetch batches, and call block_until_ready() and device_get() less often.",
      "Prepare the next input while the GPU works, as a DataLoader with num_workers=4 does, and "
      "call "
      ".item() and .cpu() less often; or use a larger batch."}},
    {"launch_bound",
     outside_graphs,
     0,
     1.1,
     "gaps between short kernels outside the graphs",
     true,
     {"Capture the rest of the step in its CUDA graph too, or give each step more work."}},
    {"launch_bound",
     launch_bound,
     0,
     1.1,
     "gaps between short kernels",
     true,
     {"Launch the step as a CUDA graph, or give each launch more work.",
      "Capture the step in a torch.cuda.CUDAGraph, or use torch.compile(mode=\"reduce-overhead\"); "
      "or use a larger batch. In transformers, compile each block so, and call "
      "torch.compiler.cudagraph_mark_step_begin() before each step: a graph of the whole may add a "
      "mask which slows attention.",
      "Put the whole step under one jax.jit, with jax.lax.scan for its loops.",
      "Capture the step in a torch.cuda.CUDAGraph, or use torch.compile(mode=\"reduce-overhead\"); "
      "or use a larger batch. In transformers: generate(..., cache_implementation=\"static\")."}},
    {"no_tensor_cores",
     plain_products,
     0.4,
     1.25,
     "products in plain fp32",
     true,
     {"Use TF32, bf16 or fp16 for products and convolutions.",
      "Call torch.set_float32_matmul_precision(\"high\"), or run under torch.autocast(\"cuda\"), "
      "which a GPU before Ampere needs.",
      "Set jax.config.update(\"jax_default_matmul_precision\", \"tensorfloat32\"), or use "
      "bfloat16."}},
    {"no_tensor_cores",
     counted_products,
     0.3,
     1.25,
     "products that left the tensor cores idle",
     true,
     {"Call cuBLAS or CUTLASS with TF32, bf16 or fp16, or give Triton's tl.dot such inputs."}},
    {"unaligned_matmul",
     unaligned_convolutions,
     0.3,
     1.4,
     "convolutions with an unaligned layout",
     true,
     {"Keep the tensors in NHWC, with a multiple of 8 channels.",
      "Convert the model and its inputs with .to(memory_format=torch.channels_last), and use a "
      "multiple of 8 channels."}},
    {"unaligned_matmul",
     unaligned_matmul,
     0.5,
     1.4,
     "products with an unaligned dimension",
     true,
     {"Pad each dimension to a multiple of 8, or better 64.",
      "Pad each dimension to a multiple of 8, or better 64. For a vocabulary in transformers: "
      "model.resize_token_embeddings(len(tokenizer), pad_to_multiple_of=64), which changes the "
      "loss a little unless the new tokens are masked."}},
    {"unfused_attention",
     unfused_attention,
     0.5,
     1.3,
     "passes over attention's scores",
     true,
     {"Use a fused attention kernel, such as FlashAttention or cuDNN's.",
      "Call torch.nn.functional.scaled_dot_product_attention; in transformers, pass "
      "attn_implementation=\"sdpa\". It runs these same passes if its mask is not contiguous.",
      "Call jax.nn.dot_product_attention with implementation=\"cudnn\"."}},
    {"unfused_optimizer",
     unfused_optimizer,
     0.5,
     1.3,
     "separate passes of the optimizer",
     true,
     {"Update each weight in one kernel.",
      "Pass fused=True to the optimizer; in Trainer, optim=\"adamw_torch_fused\"."}},
    {"unfused_elementwise",
     chains,
     0.4,
     1.1,
     "pointwise kernels in a row",
     true,
     {"Fuse each chain into one kernel.",
      "Wrap the module in torch.compile, or call the fused function, such as "
      "F.gelu(x, approximate=\"tanh\") or F.rms_norm. In transformers, the activation "
      "\"gelu_pytorch_tanh\" is \"gelu_new\" in one kernel."}},
    {"unfused_elementwise",
     normalisations,
     0.4,
     1.5,
     "normalisations and their pointwise neighbours",
     true,
     {"Fuse each normalisation with the sum, activation or cast next to it.",
      "Wrap the model, or each of its blocks, in torch.compile. In transformers, prefer the "
      "blocks: compiling the whole may add a mask which slows attention."}},
    {"unfused_elementwise",
     losses,
     0.4,
     1.2,
     "passes over the logits of a loss",
     true,
     {"Compute the cross-entropy and its gradient in one kernel each.",
      "Wrap the loss, with any cast of the logits before it, in torch.compile."}},
    {"slow_copies",
     transfers,
     0.3,
     1.2,
     "transfers to and from the host",
     false,
     {"Keep on the GPU what is used again, and copy the rest from pinned memory while kernels run.",
      "Keep on the GPU what is used again; copy the rest from pin_memory() with non_blocking=True.",
      "Call jax.device_put once for what is used again, and prefetch the rest."}},
    {"slow_copies",
     layouts,
     0.4,
     1.1,
     "changes of layout around convolutions",
     true,
     {"Keep the tensors in NHWC.",
      "Convert the model and its inputs with .to(memory_format=torch.channels_last)."}},
    {"slow_copies",
     casts,
     0,
     2,
     "casts and copies of strided tensors",
     true,
     {"Keep each tensor in the type and layout in which it is used.",
      "Keep weights and activations in one type, as with model.bfloat16(), or let torch.compile "
      "fuse the casts."}},
    {0}};
