#include "analysis/advice/traits.h"

#include "common/memory.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* Each part holds whether or not the symbol is mangled. Later entries overrule earlier ones. */
static const struct {
    const char *part;
    unsigned sets, clears;
} signs[] = {
    {"gemm", .sets = TRAIT_PRODUCT},
    {"matmul", .sets = TRAIT_PRODUCT},
    {"gemv", .sets = TRAIT_PRODUCT | TRAIT_NO_TENSOR_FORM},
    {"nvjet", .sets = TRAIT_PRODUCT},
    {"sgemm", .sets = TRAIT_PLAIN},
    {"f32f32_f32f32_f32", .sets = TRAIT_PLAIN},
    {"scudnn", .sets = TRAIT_PRODUCT | TRAIT_PLAIN},
    {"dgrad_engine", .sets = TRAIT_PRODUCT | TRAIT_PLAIN},
    {"wgrad_alg0_engine", .sets = TRAIT_PRODUCT | TRAIT_PLAIN},
    {"__half", .clears = TRAIT_PLAIN},
    {"bfloat16", .clears = TRAIT_PLAIN},
    {"tf32", .clears = TRAIT_PLAIN},
    {"<double", .sets = TRAIT_NO_TENSOR_FORM},
    {"engineId", .sets = TRAIT_NO_TENSOR_FORM},
    {"gemmId", .sets = TRAIT_NO_TENSOR_FORM},
    {"PKd", .sets = TRAIT_NO_TENSOR_FORM},
    {"f64", .sets = TRAIT_NO_TENSOR_FORM},
    {"dgemm", .sets = TRAIT_NO_TENSOR_FORM},
    {"cgemm", .sets = TRAIT_NO_TENSOR_FORM},
    {"zgemm", .sets = TRAIT_NO_TENSOR_FORM},
    {"cf32", .sets = TRAIT_NO_TENSOR_FORM},
    {"elementwise_kernel", .sets = TRAIT_POINTWISE},
    {"vectorized_elementwise", .sets = TRAIT_CONTIGUOUS},
    {"fused_dropout_kernel", .sets = TRAIT_POINTWISE | TRAIT_CONTIGUOUS},
    {"multi_tensor_apply_kernel", .sets = TRAIT_POINTWISE | TRAIT_UPDATE},
    {"copy_kernel_cuda", .sets = TRAIT_CAST},
    {"cupy_copy__", .sets = TRAIT_CAST},
    {"FillFunctor", .sets = TRAIT_FILL},
    {"[memset]", .sets = TRAIT_FILL},
    {"reduce_kernel", .sets = TRAIT_REDUCTION},
    {"softmax_warp_", .sets = TRAIT_SOFTMAX},
    {"cunn_SoftMax", .sets = TRAIT_SOFTMAX},
    {"LogSoftMax", .sets = TRAIT_LOSS, .clears = TRAIT_SOFTMAX},
    {"nll_loss_", .sets = TRAIT_LOSS},
    {"addcdiv", .sets = TRAIT_UPDATE},
    {"FusedAda", .clears = TRAIT_POINTWISE},
    {"FusedSgd", .clears = TRAIT_POINTWISE},
    {"vectorized_layer_norm_kernel", .sets = TRAIT_NORM},
    {"layer_norm_grad_input_kernel", .sets = TRAIT_NORM},
    {"GammaBetaBackward", .sets = TRAIT_NORM},
    {"batch_norm_", .sets = TRAIT_NORM},
    {"batchnorm_", .sets = TRAIT_NORM},
    {"bn_fw_", .sets = TRAIT_NORM},
    {"bn_bw_", .sets = TRAIT_NORM},
    {"RowwiseMomentsCUDAKernel", .sets = TRAIT_NORM},
    {"ComputeInternalGradientsCUDAKernel", .sets = TRAIT_NORM},
    {"FusedParamsCUDAKernel", .sets = TRAIT_NORM},
    /* Inductor names a kernel for the operators that it has fused. */
    {"triton_poi_", .clears = ~0U},
    {"triton_per_", .clears = ~0U},
    {"triton_red_", .clears = ~0U},
    {"nchwToNhwc", .sets = TRAIT_LAYOUT},
    {"nhwcToNchw", .sets = TRAIT_LAYOUT},
    {"[copy to device]", .sets = TRAIT_TO_DEVICE},
    {"[copy to host]", .sets = TRAIT_TO_HOST},
    {"2at6native", .sets = TRAIT_PYTORCH},
    {"at::native", .sets = TRAIT_PYTORCH},
    {"triton_poi_fused", .sets = TRAIT_PYTORCH},
    {"ackward", .sets = TRAIT_TRAINING},
    {"wgrad", .sets = TRAIT_TRAINING},
    {"multi_tensor_apply_kernel", .sets = TRAIT_TRAINING},
    {"_fusion", .sets = TRAIT_XLA},
};

/* How the names of products in fp64 and complex numbers start, which always load few elements. */
#define WIDE_TYPES "dczg"

/* CUTLASS ends a kernel's name with the elements that it loads at once. */
static bool is_unaligned(const char *symbol) {
    const char *type = strstr(symbol, "tensorop_");
    type = type ? type + strlen("tensorop_") : "";
    const char *align = strchr(WIDE_TYPES, *type) ? NULL : strstr(type, "_align");
    long elements = align ? strtol(align + strlen("_align"), NULL, 10) : 0;
    return elements == 1 || elements == 2;
}

unsigned traits_of(const char *symbol) {
    unsigned traits = is_unaligned(symbol) ? TRAIT_PRODUCT | TRAIT_UNALIGNED : 0;
    /* CuPy's functions of arrays end with their types, as cupy_add__float32_float32_float32. */
    if (strncmp(symbol, "cupy_", strlen("cupy_")) == 0 && strstr(symbol, "__"))
        traits |= TRAIT_POINTWISE;
    if (strncmp(symbol, "fusion_", strlen("fusion_")) == 0)
        traits |= TRAIT_ROWWISE;
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (strstr(symbol, signs[i].part))
            traits = (traits | signs[i].sets) & ~signs[i].clears;
    return traits;
}

/* jax.nn.dot_product_attention weighs the values with this einsum, unless cuDNN does. */
unsigned traits_of_operator(const char *name) {
    return (strstr(name, "convolution") ? TRAIT_CONVOLUTION : 0) |
           (strstr(name, "aten::addmm") ? TRAIT_LINEAR : 0) |
           (strstr(name, "BNTS,BSNH->BTNH") ? TRAIT_JAX_ATTENTION : 0);
}

/* Libraries give the tile first among a name's sizes, as in nvjet_sm90_tst_256x128_64x4. */
unsigned tile_side_of(const char *symbol) {
    const unsigned others = TRAIT_PLAIN | TRAIT_UNALIGNED | TRAIT_NO_TENSOR_FORM;
    if ((traits_of(symbol) & (TRAIT_PRODUCT | others)) != TRAIT_PRODUCT)
        return 0;
    for (const char *at = symbol; (at = strpbrk(at, "123456789"));) {
        char *end;
        unsigned long rows = strtoul(at, &end, 10);
        unsigned long columns = *end == 'x' ? strtoul(end + 1, NULL, 10) : 0;
        if (columns > 0)
            return (unsigned)(rows < columns ? rows : columns);
        at = end;
    }
    return 0;
}
