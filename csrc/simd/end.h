/* Closes the target attribute that an instruction set's header opened. */
#ifdef V_ATTRIBUTE_PUSHED
#pragma clang attribute pop
#endif
