// Preloaded into a daemon, this makes its real OpenCL driver fail. A fault is on while a file of
// that name is in the folder $OPENCL_FAULTS.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <string>

namespace {

bool is_on(const char* fault) {
  return access((std::string(std::getenv("OPENCL_FAULTS")) + "/" + fault).c_str(), F_OK) == 0;
}

}  // namespace

#define DRIVER(function) reinterpret_cast<decltype(&(function))>(dlsym(RTLD_NEXT, #function))

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* data) {
  return DRIVER(clBuildProgram)(program, count, devices,
                                is_on("build") ? "-Dglobal=no_such_word" : options, notify, data);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* memory,
                      cl_int* status) {
  if (!is_on("memory")) return DRIVER(clCreateBuffer)(context, flags, bytes, memory, status);
  *status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
  return nullptr;
}

cl_int clFinish(cl_command_queue queue) {
  const cl_int status = DRIVER(clFinish)(queue);
  return is_on("other") ? CL_DEVICE_NOT_AVAILABLE : status;
}

/// After a wait has timed out x is unfinished, and the second of the two alarms is raised.
cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                           std::size_t offset, std::size_t bytes, void* to, cl_uint count,
                           const cl_event* after, cl_event* event) {
  if (!is_on("timeout")) {
    return DRIVER(clEnqueueReadBuffer)(queue, buffer, blocks, offset, bytes, to, count, after,
                                       event);
  }
  if (bytes == 2 * sizeof(cl_uint)) static_cast<cl_uint*>(to)[1] = 1;
  return CL_SUCCESS;
}
