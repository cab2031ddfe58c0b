// Generated protobuf code registers each schema before main, which is most of the work of
// converting a small file. It does so again on first use, so the static link sends the early calls
// here. Nothing looks a schema up by its name, which would need them.

extern "C" void tenvert_skip_registration() {}
