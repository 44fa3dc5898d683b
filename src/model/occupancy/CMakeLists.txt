target_sources(gpuerg_objects PRIVATE
  advice.c
  architectures.c
  bandwidth.c
  calculator.c
  cubin.c
  linking.c
  listing.c
  listing_parse.c
  problem.c
  product.c
  ptxas.c
)
