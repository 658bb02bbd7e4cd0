#pragma once

// What a handler needs of major version 0 of XLA's foreign function interface, whose minor versions
// only append fields. Declaring it here lets a wheel be built without JAX, and serve each release.

#include <cstddef>
#include <cstdint>

namespace kiln::python::xla {

struct Error;
struct Context;

struct Extension {
  static constexpr int metadata = 1;

  std::size_t size;
  int kind;
  Extension* next;
};

// Most structures begin with this.
struct Header {
  std::size_t size;
  Extension* extensions;
};

struct Version {
  Header header;
  int major, minor;
};

struct MetadataQuestion {
  Extension extension;
  struct {
    std::size_t size;
    Version version;
    std::uint32_t traits;
  } * answer;
};

struct NewError {
  Header header;
  const char* message;
  int code;
};

struct StreamQuestion {
  Header header;
  Context* context;
  std::uintptr_t stream;
};

struct Api {
  Header header;
  Version version;
  const void* internal;
  Error* (*new_error)(NewError*);
  const void* unused[3];
  Error* (*find_stream)(StreamQuestion*);
};

// A buffer, or without the header a scalar attribute, begins with this.
struct Value {
  int type;
  void* data;
};

struct Buffer {
  Header header;
  Value value;
};

struct Buffers {
  Header header;
  std::int64_t count;
  const int* kinds;
  const Buffer* const* items;
};

struct CallFrame {
  Header header;
  const Api* api;
  Context* context;
  int stage;
  Buffers inputs, results;
  struct {
    Header header;
    std::int64_t count;
    const int* kinds;
    const void* names;
    const Value* const* items;
  } attributes;
};

// Whether the call only asks which version the handler speaks. Older releases pass no `api` then.
inline bool answers_metadata(const CallFrame& frame) {
  Extension* const extension = frame.header.extensions;
  if (extension == nullptr || extension->kind != Extension::metadata) return false;
  auto& answer = *reinterpret_cast<MetadataQuestion*>(extension)->answer;
  answer.version = {{sizeof(Version), nullptr}, 0, frame.api ? frame.api->version.minor : 1};
  answer.traits = 0;
  return true;
}

inline std::int64_t first_attribute(const CallFrame& frame) {
  return *static_cast<const std::int64_t*>(frame.attributes.items[0]->data);
}

// The results come first, and then the inputs.
inline void* buffer(const CallFrame& frame, std::int64_t place) {
  const std::int64_t results = frame.results.count;
  return (place < results ? frame.results.items[place] : frame.inputs.items[place - results])
      ->value.data;
}

inline Error* find_stream(const CallFrame& frame, std::uintptr_t& stream) {
  StreamQuestion question{{sizeof(question), nullptr}, frame.context, 0};
  Error* const error = frame.api->find_stream(&question);
  stream = question.stream;
  return error;
}

inline Error* error(const CallFrame& frame, const char* message) {
  constexpr int unknown = 2;
  NewError request{{sizeof(request), nullptr}, message, unknown};
  return frame.api->new_error(&request);
}

}  // namespace kiln::python::xla
