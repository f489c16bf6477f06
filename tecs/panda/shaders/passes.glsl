// Conditions for VARYING_IF. An output that no fragment reads costs bandwidth, and macOS warns of it.
#if defined(SHADOW_PASS) || defined(ID_PASS) || defined(DEPTH_ONLY)
#define DRAWS_COLOR 0
#else
#define DRAWS_COLOR 1
#endif
