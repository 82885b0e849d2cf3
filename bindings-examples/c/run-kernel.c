/* Runs a kernel on the first OpenCL device that can compile one. GPUs are listed first. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <gpudev/gpudev.h>
#include <stdlib.h>

static const char *source = "kernel void square (global int *numbers)"
                            "{ numbers[get_global_id (0)] *= numbers[get_global_id (0)]; }";

static void
check (cl_int code)
{
  if (code != CL_SUCCESS)
    {
      g_printerr ("OpenCL failed with error %d\n", code);
      exit (EXIT_FAILURE);
    }
}

static void
square (cl_device_id device, cl_int *numbers, size_t count)
{
  size_t size = count * sizeof *numbers;
  cl_command_queue queue;
  cl_context context;
  cl_program program;
  cl_kernel kernel;
  cl_mem buffer;
  cl_int code;

  context = clCreateContext (NULL, 1, &device, NULL, NULL, &code);
  check (code);
  queue = clCreateCommandQueue (context, device, 0, &code);
  check (code);
  buffer = clCreateBuffer (context, CL_MEM_COPY_HOST_PTR, size, numbers, &code);
  check (code);
  program = clCreateProgramWithSource (context, 1, &source, NULL, &code);
  check (code);
  check (clBuildProgram (program, 1, &device, NULL, NULL, NULL));
  kernel = clCreateKernel (program, "square", &code);
  check (code);

  check (clSetKernelArg (kernel, 0, sizeof (cl_mem), &buffer));
  check (clEnqueueNDRangeKernel (queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL));
  check (clEnqueueReadBuffer (queue, buffer, CL_TRUE, 0, size, numbers, 0, NULL, NULL));

  clReleaseKernel (kernel);
  clReleaseProgram (program);
  clReleaseMemObject (buffer);
  clReleaseCommandQueue (queue);
  clReleaseContext (context);
}

int
main (void)
{
  g_autoptr (GPtrArray) devices =
      gpu_registry_list_devices (gpu_registry_get_default (), GPU_API_OPENCL, GPU_DEVICE_TYPE_ALL);

  for (guint i = 0; i < devices->len; i++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *name = gpu_attributes_format (devices->pdata[i], "name");
      cl_int numbers[] = { 1, 2, 3, 4 };
      gboolean compiles = FALSE;
      cl_device_id handle;

      g_object_get (devices->pdata[i], "compiler-available", &compiles, NULL);
      if (!compiles)
        continue;

      /* Only now are the drivers loaded into this process. */
      handle = gpu_cl_device_query_handle (devices->pdata[i], &error);
      if (handle == NULL)
        {
          g_printerr ("%s\n", error->message);
          return EXIT_FAILURE;
        }

      square (handle, numbers, G_N_ELEMENTS (numbers));
      g_print ("%s: %d %d %d %d\n", name, numbers[0], numbers[1], numbers[2], numbers[3]);
      return EXIT_SUCCESS;
    }

  g_printerr ("No OpenCL device can compile a kernel\n");
  return EXIT_FAILURE;
}
