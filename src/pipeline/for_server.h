// Where --server enters the flow: what is checked of a file, and what is written.
#pragma once

#include "pipeline/checks.h"
#include "pipeline/list_writer.h"

namespace tenvert {

// Whether the format is a protobuf message, in any encoding, and not a REST body.
bool is_sent_by_grpc(Format format);

// Refuses the values that a server lets pass although they make no tensor.
void require_decoded(const Node& tree);

// The functions below need `checks` to have a server.

void check_for_server(const Checks& checks, const Entry& entry, const Source& source,
                      size_t file_size, Findings& findings);

// Fills in the schema that --to leaves out, if the server has one in that encoding. `input` is the
// format that all inputs share, if any.
void choose_server_schema(const Checks& checks, Target& target, Format input);

// Whether even inputs with a default must be sent.
bool needs_every_input(const Server& server, Format format);

// Gives a request the name that gRPC finds its model by, and settles the schema.
void address_to_server(const Checks& checks, Document& document, Target& target,
                       Findings& findings);

// Spools the output and checks it as `validate` would. Returns an emitter of the checked bytes.
Emitter checked_for_server(const Checks& checks, const Emitter& emit, Format format,
                           Findings& findings);

}  // namespace tenvert
