/* OpenCL's C++ bindings, as wrappers of the C API. They are only ever followed, never run, so an
   object simply is its handle, and what kernvet does not follow is only declared. */
#ifndef CL_HPP_
#define CL_HPP_
#include <CL/cl.h>
#include <array>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace cl {
using std::array;
using std::string;
using std::vector;
typedef std::size_t size_type;

namespace detail {
struct Any { template <class T> operator T() const; };

template <class Handle> struct Wrapper {
  Handle handle;
  Handle &operator()() const { return *(Handle *)this; }
  Handle get() const { return (*this)(); }
  template <int, class... A> Any getInfo(A &&...) const;
  template <class... A> cl_int getInfo(int, A &&...) const;
};
}

#define KERNVET_OPAQUE(Name, Base) \
  struct Name : Base { template <class... A> Name(const A &...); static Name getDefault(); }
KERNVET_OPAQUE(Platform, detail::Wrapper<cl_platform_id>);
KERNVET_OPAQUE(Device, detail::Wrapper<cl_device_id>);
KERNVET_OPAQUE(Context, detail::Wrapper<cl_context>);
KERNVET_OPAQUE(Event, detail::Wrapper<cl_event>);
KERNVET_OPAQUE(Sampler, detail::Wrapper<cl_sampler>);
struct Memory : detail::Wrapper<cl_mem> {};
KERNVET_OPAQUE(Image, Memory);
KERNVET_OPAQUE(Image1D, Image);
KERNVET_OPAQUE(Image1DBuffer, Image);
KERNVET_OPAQUE(Image2D, Image);
KERNVET_OPAQUE(Image3D, Image);
KERNVET_OPAQUE(Pipe, Memory);
struct ImageFormat : cl_image_format { ImageFormat(...); };
struct Error : std::exception { cl_int err() const; };

struct Buffer : Memory {
  Buffer();
  explicit Buffer(cl_mem, bool = false);
  template <class... A> Buffer(const A &...);
  Buffer(const Context &, cl_mem_flags, size_type size, void * = 0, cl_int * = 0) {
    (*this)() = clCreateBuffer(0, 0, size, 0, 0);
  }
};

struct LocalSpaceArg { size_type size_; };
inline LocalSpaceArg Local(size_type size) { return {size}; }

struct NDRange {
  size_type sizes[3];
  cl_uint count;
  NDRange() : count(0) {}
  NDRange(size_type x) : sizes{x, 1, 1}, count(1) {}
  NDRange(size_type x, size_type y) : sizes{x, y, 1}, count(2) {}
  NDRange(size_type x, size_type y, size_type z) : sizes{x, y, z}, count(3) {}
  const size_type *get() const { return count ? sizes : 0; }
  operator const size_type *() const { return sizes; }
};
static const NDRange NullRange;

struct Program : detail::Wrapper<cl_program> {
  struct Source {
    Source(const string &text) { *(string *)this = text; }
    Source(const char *text, size_type = 0) { *(const char **)this = text; }
    template <class T, class N> Source(const std::pair<T, N> &both) { *this = *(Source *)&both; }
  };
  typedef vector<Source> Sources;
  typedef vector<vector<unsigned char>> Binaries;

  Program() {}
  explicit Program(cl_program program, bool = false) { (*this)() = program; }
  Program(const string &text, bool build = false, cl_int * = 0) { create(1, &text, build); }
  Program(const Sources &all, cl_int * = 0) { create(all.size(), &all, false); }
  Program(const Context &, const string &text, bool build = false, cl_int * = 0) {
    create(1, &text, build);
  }
  Program(const Context &, const Sources &all, cl_int * = 0) { create(all.size(), &all, false); }
  Program(const Context &, const vector<Device> &, const Binaries &, ...);

  cl_int build(const char *options = 0) const {
    return clBuildProgram(get(), 0, 0, options, 0, 0);
  }
  cl_int build(const string &options) const { return build(options.c_str()); }
  cl_int build(const vector<Device> &, const char *options = 0) const { return build(options); }
  cl_int build(const vector<Device> &, const string &options) const { return build(options); }
  template <int, class... A> string getBuildInfo(A &&...) const;

private:
  void create(cl_uint count, const void *sources, bool is_built) {
    (*this)() = clCreateProgramWithSource(0, count, (const char **)sources, 0, 0);
    if (is_built) build();
  }
};

struct Kernel : detail::Wrapper<cl_kernel> {
  Kernel() {}
  explicit Kernel(cl_kernel kernel, bool = false) { (*this)() = kernel; }
  Kernel(const Program &program, const string &name, cl_int * = 0) {
    (*this)() = clCreateKernel(program(), name.c_str(), 0);
  }
  cl_int setArg(cl_uint index, size_type size, const void *value) {
    return clSetKernelArg(get(), index, size, value);
  }
  cl_int setArg(cl_uint index, const LocalSpaceArg &local) { return setArg(index, local.size_, 0); }
  template <class T> cl_int setArg(cl_uint index, const T &value) {
    if constexpr (std::is_base_of_v<Memory, T> || std::is_same_v<Sampler, T>)
      return setArg(index, sizeof(cl_mem), &value());
    else if constexpr (std::is_pointer_v<T> && !std::is_same_v<cl_mem, T>)
      return clSetKernelArgSVMPointer(get(), index, value);
    else
      return setArg(index, sizeof(T), &value);
  }
  template <int, class... A> size_type getWorkGroupInfo(A &&...) const;
};

struct CommandQueue : detail::Wrapper<cl_command_queue> {
  template <class... A> CommandQueue(const A &...);
  static CommandQueue getDefault();
  cl_int enqueueNDRangeKernel(const Kernel &kernel, const NDRange &, const NDRange &global,
                              const NDRange &local = NullRange, const vector<Event> * = 0,
                              Event * = 0) const {
    return clEnqueueNDRangeKernel(0, kernel(), global.count, 0, global.get(), local.get(), 0, 0, 0);
  }
  template <class... A> cl_int enqueueReadBuffer(const A &...) const;
  template <class... A> cl_int enqueueWriteBuffer(const A &...) const;
  cl_int finish() const;
  cl_int flush() const;
};

struct EnqueueArgs {
  NDRange global, local;
  EnqueueArgs(NDRange global, NDRange local = NDRange()) : global(global), local(local) {}
  EnqueueArgs(NDRange, NDRange global, NDRange local) : global(global), local(local) {}
  EnqueueArgs(CommandQueue &, NDRange global, NDRange local = NDRange())
      : global(global), local(local) {}
  EnqueueArgs(CommandQueue &, NDRange, NDRange global, NDRange local)
      : global(global), local(local) {}
};

template <class... T> struct KernelFunctor {
  KernelFunctor(Kernel kernel) { getKernel() = kernel; }
  KernelFunctor(const Program &program, const string &name, cl_int * = 0) {
    getKernel() = Kernel(program, name);
  }
  Kernel &getKernel() { return *(Kernel *)this; }
  Event operator()(const EnqueueArgs &sizes, T... values, cl_int = 0) {
    cl_uint index = 0;
    (getKernel().setArg(index++, values), ...);
    CommandQueue().enqueueNDRangeKernel(getKernel(), NullRange, sizes.global, sizes.local);
    return Event();
  }
};
template <class... T> using make_kernel = KernelFunctor<T...>;
namespace compatibility { using cl::make_kernel; }
}
#endif
