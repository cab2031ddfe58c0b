// A static program registers its unwind table before main, and the first exception then sorts all
// of it, which takes longer than reading a small file. The linker has written a sorted index, which
// the unwinder uses if nothing is registered. So the static link sends both calls here.

#ifdef TENVERT_REGISTRATION

extern "C" void tenvert_skip_frames() asm("__wrap___register_frame_info");
extern "C" void* tenvert_no_frames() asm("__wrap___deregister_frame_info");

extern "C" void tenvert_skip_frames() {}
extern "C" void* tenvert_no_frames() { return nullptr; }

#endif
