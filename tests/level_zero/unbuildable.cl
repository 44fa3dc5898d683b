kernel void unknown_to_the_driver(void) {
}
