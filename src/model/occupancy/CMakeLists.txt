target_sources(gpuerg_objects PRIVATE
  advice.c
  architectures.c
  bandwidth.c
  calculator.c
  cubin.c
  listing.c
  problem.c
  product.c
  ptxas.c
)
