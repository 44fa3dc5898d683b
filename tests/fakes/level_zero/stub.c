/* A library with the loader's name and none of its functions. */
int not_level_zero;
