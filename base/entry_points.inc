/* Every entry point that an OpenCL loader exports: its symbol version, result, name and parameter types.
 *
 * PASSED ones go straight to the driver. For a HOOKED one, define hook_NAME in interpose/.
 * The includer defines both macros. The two entry points that take or return nothing are written out
 * by the includer. */
// clang-format off
PASSED("1.0", cl_int, clGetPlatformIDs, cl_uint, cl_platform_id *, cl_uint *)
PASSED("1.0", cl_int, clGetPlatformInfo, cl_platform_id, cl_platform_info, size_t, void *, size_t *)
PASSED("1.0", cl_int, clGetDeviceIDs, cl_platform_id, cl_device_type, cl_uint, cl_device_id *, cl_uint *)
PASSED("1.0", cl_int, clGetDeviceInfo, cl_device_id, cl_device_info, size_t, void *, size_t *)
PASSED("1.2", cl_int, clCreateSubDevices, cl_device_id, const cl_device_partition_property *, cl_uint,
       cl_device_id *, cl_uint *)
PASSED("1.2", cl_int, clRetainDevice, cl_device_id)
PASSED("1.2", cl_int, clReleaseDevice, cl_device_id)
PASSED("2.1", cl_int, clSetDefaultDeviceCommandQueue, cl_context, cl_device_id, cl_command_queue)
PASSED("2.1", cl_int, clGetDeviceAndHostTimer, cl_device_id, cl_ulong *, cl_ulong *)
PASSED("2.1", cl_int, clGetHostTimer, cl_device_id, cl_ulong *)
PASSED("1.0", cl_context, clCreateContext, const cl_context_properties *, cl_uint, const cl_device_id *,
       context_error_callback, void *, cl_int *)
PASSED("1.0", cl_context, clCreateContextFromType, const cl_context_properties *, cl_device_type,
       context_error_callback, void *, cl_int *)
PASSED("1.0", cl_int, clRetainContext, cl_context)
PASSED("1.0", cl_int, clReleaseContext, cl_context)
PASSED("1.0", cl_int, clGetContextInfo, cl_context, cl_context_info, size_t, void *, size_t *)
PASSED("3.0", cl_int, clSetContextDestructorCallback, cl_context, context_callback, void *)
HOOKED("2.0", cl_command_queue, clCreateCommandQueueWithProperties, cl_context, cl_device_id,
       const cl_queue_properties *, cl_int *)
HOOKED("1.0", cl_int, clRetainCommandQueue, cl_command_queue)
HOOKED("1.0", cl_int, clReleaseCommandQueue, cl_command_queue)
PASSED("1.0", cl_int, clGetCommandQueueInfo, cl_command_queue, cl_command_queue_info, size_t, void *,
       size_t *)
HOOKED("1.0", cl_mem, clCreateBuffer, cl_context, cl_mem_flags, size_t, void *, cl_int *)
HOOKED("1.1", cl_mem, clCreateSubBuffer, cl_mem, cl_mem_flags, cl_buffer_create_type, const void *, cl_int *)
HOOKED("1.2", cl_mem, clCreateImage, cl_context, cl_mem_flags, const cl_image_format *, const cl_image_desc *,
       void *, cl_int *)
HOOKED("2.0", cl_mem, clCreatePipe, cl_context, cl_mem_flags, cl_uint, cl_uint, const cl_pipe_properties *,
       cl_int *)
HOOKED("3.0", cl_mem, clCreateBufferWithProperties, cl_context, const cl_mem_properties *, cl_mem_flags,
       size_t, void *, cl_int *)
HOOKED("3.0", cl_mem, clCreateImageWithProperties, cl_context, const cl_mem_properties *, cl_mem_flags,
       const cl_image_format *, const cl_image_desc *, void *, cl_int *)
HOOKED("1.0", cl_int, clRetainMemObject, cl_mem)
HOOKED("1.0", cl_int, clReleaseMemObject, cl_mem)
PASSED("1.0", cl_int, clGetSupportedImageFormats, cl_context, cl_mem_flags, cl_mem_object_type, cl_uint,
       cl_image_format *, cl_uint *)
HOOKED("1.0", cl_int, clGetMemObjectInfo, cl_mem, cl_mem_info, size_t, void *, size_t *)
PASSED("1.0", cl_int, clGetImageInfo, cl_mem, cl_image_info, size_t, void *, size_t *)
PASSED("2.0", cl_int, clGetPipeInfo, cl_mem, cl_pipe_info, size_t, void *, size_t *)
PASSED("1.1", cl_int, clSetMemObjectDestructorCallback, cl_mem, memory_callback, void *)
HOOKED("2.0", void *, clSVMAlloc, cl_context, cl_svm_mem_flags, size_t, cl_uint)
HOOKED("2.0", cl_sampler, clCreateSamplerWithProperties, cl_context, const cl_sampler_properties *, cl_int *)
HOOKED("1.0", cl_int, clRetainSampler, cl_sampler)
HOOKED("1.0", cl_int, clReleaseSampler, cl_sampler)
PASSED("1.0", cl_int, clGetSamplerInfo, cl_sampler, cl_sampler_info, size_t, void *, size_t *)
HOOKED("1.0", cl_program, clCreateProgramWithSource, cl_context, cl_uint, const char **, const size_t *,
       cl_int *)
HOOKED("1.0", cl_program, clCreateProgramWithBinary, cl_context, cl_uint, const cl_device_id *,
       const size_t *, const unsigned char **, cl_int *, cl_int *)
HOOKED("1.2", cl_program, clCreateProgramWithBuiltInKernels, cl_context, cl_uint, const cl_device_id *,
       const char *, cl_int *)
HOOKED("2.1", cl_program, clCreateProgramWithIL, cl_context, const void *, size_t, cl_int *)
HOOKED("1.0", cl_int, clRetainProgram, cl_program)
HOOKED("1.0", cl_int, clReleaseProgram, cl_program)
HOOKED("1.0", cl_int, clBuildProgram, cl_program, cl_uint, const cl_device_id *, const char *,
       program_callback, void *)
HOOKED("1.2", cl_int, clCompileProgram, cl_program, cl_uint, const cl_device_id *, const char *, cl_uint,
       const cl_program *, const char **, program_callback, void *)
HOOKED("1.2", cl_program, clLinkProgram, cl_context, cl_uint, const cl_device_id *, const char *, cl_uint,
       const cl_program *, program_callback, void *, cl_int *)
PASSED("2.2", cl_int, clSetProgramReleaseCallback, cl_program, program_callback, void *)
HOOKED("2.2", cl_int, clSetProgramSpecializationConstant, cl_program, cl_uint, size_t, const void *)
PASSED("1.2", cl_int, clUnloadPlatformCompiler, cl_platform_id)
HOOKED("1.0", cl_int, clGetProgramInfo, cl_program, cl_program_info, size_t, void *, size_t *)
PASSED("1.0", cl_int, clGetProgramBuildInfo, cl_program, cl_device_id, cl_program_build_info, size_t, void *,
       size_t *)
HOOKED("1.0", cl_kernel, clCreateKernel, cl_program, const char *, cl_int *)
HOOKED("1.0", cl_int, clCreateKernelsInProgram, cl_program, cl_uint, cl_kernel *, cl_uint *)
HOOKED("2.1", cl_kernel, clCloneKernel, cl_kernel, cl_int *)
HOOKED("1.0", cl_int, clRetainKernel, cl_kernel)
HOOKED("1.0", cl_int, clReleaseKernel, cl_kernel)
HOOKED("1.0", cl_int, clSetKernelArg, cl_kernel, cl_uint, size_t, const void *)
HOOKED("2.0", cl_int, clSetKernelArgSVMPointer, cl_kernel, cl_uint, const void *)
HOOKED("2.0", cl_int, clSetKernelExecInfo, cl_kernel, cl_kernel_exec_info, size_t, const void *)
PASSED("1.0", cl_int, clGetKernelInfo, cl_kernel, cl_kernel_info, size_t, void *, size_t *)
PASSED("1.2", cl_int, clGetKernelArgInfo, cl_kernel, cl_uint, cl_kernel_arg_info, size_t, void *, size_t *)
PASSED("1.0", cl_int, clGetKernelWorkGroupInfo, cl_kernel, cl_device_id, cl_kernel_work_group_info, size_t,
       void *, size_t *)
PASSED("2.1", cl_int, clGetKernelSubGroupInfo, cl_kernel, cl_device_id, cl_kernel_sub_group_info, size_t,
       const void *, size_t, void *, size_t *)
HOOKED("1.0", cl_int, clWaitForEvents, cl_uint, const cl_event *)
HOOKED("1.0", cl_int, clGetEventInfo, cl_event, cl_event_info, size_t, void *, size_t *)
HOOKED("1.1", cl_event, clCreateUserEvent, cl_context, cl_int *)
HOOKED("1.0", cl_int, clRetainEvent, cl_event)
HOOKED("1.0", cl_int, clReleaseEvent, cl_event)
HOOKED("1.1", cl_int, clSetUserEventStatus, cl_event, cl_int)
HOOKED("1.1", cl_int, clSetEventCallback, cl_event, cl_int, event_callback, void *)
HOOKED("1.0", cl_int, clGetEventProfilingInfo, cl_event, cl_profiling_info, size_t, void *, size_t *)
PASSED("1.0", cl_int, clFlush, cl_command_queue)
HOOKED("1.0", cl_int, clFinish, cl_command_queue)
HOOKED("1.0", cl_int, clEnqueueReadBuffer, cl_command_queue, cl_mem, cl_bool, size_t, size_t, void *, cl_uint,
       const cl_event *, cl_event *)
HOOKED("1.1", cl_int, clEnqueueReadBufferRect, cl_command_queue, cl_mem, cl_bool, const size_t *,
       const size_t *, const size_t *, size_t, size_t, size_t, size_t, void *, cl_uint, const cl_event *,
       cl_event *)
HOOKED("1.0", cl_int, clEnqueueWriteBuffer, cl_command_queue, cl_mem, cl_bool, size_t, size_t, const void *,
       cl_uint, const cl_event *, cl_event *)
HOOKED("1.1", cl_int, clEnqueueWriteBufferRect, cl_command_queue, cl_mem, cl_bool, const size_t *,
       const size_t *, const size_t *, size_t, size_t, size_t, size_t, const void *, cl_uint,
       const cl_event *, cl_event *)
HOOKED("1.2", cl_int, clEnqueueFillBuffer, cl_command_queue, cl_mem, const void *, size_t, size_t, size_t,
       cl_uint, const cl_event *, cl_event *)
HOOKED("1.0", cl_int, clEnqueueCopyBuffer, cl_command_queue, cl_mem, cl_mem, size_t, size_t, size_t, cl_uint,
       const cl_event *, cl_event *)
HOOKED("1.1", cl_int, clEnqueueCopyBufferRect, cl_command_queue, cl_mem, cl_mem, const size_t *,
       const size_t *, const size_t *, size_t, size_t, size_t, size_t, cl_uint, const cl_event *, cl_event *)
HOOKED("1.0", cl_int, clEnqueueReadImage, cl_command_queue, cl_mem, cl_bool, const size_t *, const size_t *,
       size_t, size_t, void *, cl_uint, const cl_event *, cl_event *)
HOOKED("1.0", cl_int, clEnqueueWriteImage, cl_command_queue, cl_mem, cl_bool, const size_t *, const size_t *,
       size_t, size_t, const void *, cl_uint, const cl_event *, cl_event *)
HOOKED("1.2", cl_int, clEnqueueFillImage, cl_command_queue, cl_mem, const void *, const size_t *,
       const size_t *, cl_uint, const cl_event *, cl_event *)
HOOKED("1.0", cl_int, clEnqueueCopyImage, cl_command_queue, cl_mem, cl_mem, const size_t *, const size_t *,
       const size_t *, cl_uint, const cl_event *, cl_event *)
HOOKED("1.0", cl_int, clEnqueueCopyImageToBuffer, cl_command_queue, cl_mem, cl_mem, const size_t *,
       const size_t *, size_t, cl_uint, const cl_event *, cl_event *)
HOOKED("1.0", cl_int, clEnqueueCopyBufferToImage, cl_command_queue, cl_mem, cl_mem, size_t, const size_t *,
       const size_t *, cl_uint, const cl_event *, cl_event *)
HOOKED("1.0", void *, clEnqueueMapBuffer, cl_command_queue, cl_mem, cl_bool, cl_map_flags, size_t, size_t,
       cl_uint, const cl_event *, cl_event *, cl_int *)
HOOKED("1.0", void *, clEnqueueMapImage, cl_command_queue, cl_mem, cl_bool, cl_map_flags, const size_t *,
       const size_t *, size_t *, size_t *, cl_uint, const cl_event *, cl_event *, cl_int *)
HOOKED("1.0", cl_int, clEnqueueUnmapMemObject, cl_command_queue, cl_mem, void *, cl_uint, const cl_event *,
       cl_event *)
HOOKED("1.2", cl_int, clEnqueueMigrateMemObjects, cl_command_queue, cl_uint, const cl_mem *,
       cl_mem_migration_flags, cl_uint, const cl_event *, cl_event *)
HOOKED("1.0", cl_int, clEnqueueNDRangeKernel, cl_command_queue, cl_kernel, cl_uint, const size_t *,
       const size_t *, const size_t *, cl_uint, const cl_event *, cl_event *)
HOOKED("1.0", cl_int, clEnqueueNativeKernel, cl_command_queue, native_kernel, void *, size_t, cl_uint,
       const cl_mem *, const void **, cl_uint, const cl_event *, cl_event *)
HOOKED("1.2", cl_int, clEnqueueMarkerWithWaitList, cl_command_queue, cl_uint, const cl_event *, cl_event *)
HOOKED("1.2", cl_int, clEnqueueBarrierWithWaitList, cl_command_queue, cl_uint, const cl_event *, cl_event *)
HOOKED("2.0", cl_int, clEnqueueSVMFree, cl_command_queue, cl_uint, void **, svm_free_callback, void *,
       cl_uint, const cl_event *, cl_event *)
HOOKED("2.0", cl_int, clEnqueueSVMMemcpy, cl_command_queue, cl_bool, void *, const void *, size_t, cl_uint,
       const cl_event *, cl_event *)
HOOKED("2.0", cl_int, clEnqueueSVMMemFill, cl_command_queue, void *, const void *, size_t, size_t, cl_uint,
       const cl_event *, cl_event *)
HOOKED("2.0", cl_int, clEnqueueSVMMap, cl_command_queue, cl_bool, cl_map_flags, void *, size_t, cl_uint,
       const cl_event *, cl_event *)
HOOKED("2.0", cl_int, clEnqueueSVMUnmap, cl_command_queue, void *, cl_uint, const cl_event *, cl_event *)
HOOKED("2.1", cl_int, clEnqueueSVMMigrateMem, cl_command_queue, cl_uint, const void **, const size_t *,
       cl_mem_migration_flags, cl_uint, const cl_event *, cl_event *)
HOOKED("1.2", void *, clGetExtensionFunctionAddressForPlatform, cl_platform_id, const char *)
PASSED("1.0", cl_int, clSetCommandQueueProperty, cl_command_queue, cl_command_queue_properties, cl_bool,
       cl_command_queue_properties *)
HOOKED("1.0", cl_mem, clCreateImage2D, cl_context, cl_mem_flags, const cl_image_format *, size_t, size_t,
       size_t, void *, cl_int *)
HOOKED("1.0", cl_mem, clCreateImage3D, cl_context, cl_mem_flags, const cl_image_format *, size_t, size_t,
       size_t, size_t, size_t, void *, cl_int *)
HOOKED("1.0", cl_int, clEnqueueMarker, cl_command_queue, cl_event *)
HOOKED("1.0", cl_int, clEnqueueWaitForEvents, cl_command_queue, cl_uint, const cl_event *)
HOOKED("1.0", cl_int, clEnqueueBarrier, cl_command_queue)
HOOKED("1.0", void *, clGetExtensionFunctionAddress, const char *)
HOOKED("1.0", cl_command_queue, clCreateCommandQueue, cl_context, cl_device_id, cl_command_queue_properties,
       cl_int *)
HOOKED("1.0", cl_sampler, clCreateSampler, cl_context, cl_bool, cl_addressing_mode, cl_filter_mode, cl_int *)
HOOKED("1.0", cl_int, clEnqueueTask, cl_command_queue, cl_kernel, cl_uint, const cl_event *, cl_event *)
HOOKED("1.0", cl_mem, clCreateFromEGLImageKHR, cl_context, CLeglDisplayKHR, CLeglImageKHR, cl_mem_flags,
       const cl_egl_image_properties_khr *, cl_int *)
HOOKED("1.0", cl_int, clEnqueueAcquireEGLObjectsKHR, cl_command_queue, cl_uint, const cl_mem *, cl_uint,
       const cl_event *, cl_event *)
HOOKED("1.0", cl_int, clEnqueueReleaseEGLObjectsKHR, cl_command_queue, cl_uint, const cl_mem *, cl_uint,
       const cl_event *, cl_event *)
PASSED("1.0", cl_event, clCreateEventFromEGLSyncKHR, cl_context, CLeglSyncKHR, CLeglDisplayKHR, cl_int *)
PASSED("1.1", cl_int, clReleaseDeviceEXT, cl_device_id)
PASSED("1.1", cl_int, clRetainDeviceEXT, cl_device_id)
PASSED("1.1", cl_int, clCreateSubDevicesEXT, cl_device_id, const cl_device_partition_property_ext *, cl_uint,
       cl_device_id *, cl_uint *)
PASSED("2.0", cl_int, clGetKernelSubGroupInfoKHR, cl_kernel, cl_device_id, cl_kernel_sub_group_info, size_t,
       const void *, size_t, void *, size_t *)
HOOKED("1.0", cl_mem, clCreateFromGLBuffer, cl_context, cl_mem_flags, cl_GLuint, cl_int *)
HOOKED("1.2", cl_mem, clCreateFromGLTexture, cl_context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint,
       cl_int *)
HOOKED("1.0", cl_mem, clCreateFromGLRenderbuffer, cl_context, cl_mem_flags, cl_GLuint, cl_int *)
PASSED("1.0", cl_int, clGetGLObjectInfo, cl_mem, cl_gl_object_type *, cl_GLuint *)
PASSED("1.0", cl_int, clGetGLTextureInfo, cl_mem, cl_gl_texture_info, size_t, void *, size_t *)
HOOKED("1.0", cl_int, clEnqueueAcquireGLObjects, cl_command_queue, cl_uint, const cl_mem *, cl_uint,
       const cl_event *, cl_event *)
HOOKED("1.0", cl_int, clEnqueueReleaseGLObjects, cl_command_queue, cl_uint, const cl_mem *, cl_uint,
       const cl_event *, cl_event *)
HOOKED("1.0", cl_mem, clCreateFromGLTexture2D, cl_context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint,
       cl_int *)
HOOKED("1.0", cl_mem, clCreateFromGLTexture3D, cl_context, cl_mem_flags, cl_GLenum, cl_GLint, cl_GLuint,
       cl_int *)
PASSED("1.0", cl_int, clGetGLContextInfoKHR, const cl_context_properties *, cl_gl_context_info, size_t,
       void *, size_t *)
PASSED("1.1", cl_event, clCreateEventFromGLsyncKHR, cl_context, cl_GLsync, cl_int *)
// clang-format on
