# libsightd-cuda.so: the kernels as nvcc compiles them, and the C that drives CUDA and its libraries.

empty :=
CUDA_OBJECTS := $(BUILD)/cuda/$(subst $(empty) ,-,$(CUDA_ARCHS))
# nvJPEG is used if its header is in the toolkit, or in the folder NVJPEG_INCLUDE.
CUDA_INCLUDES := -isystem $(CUDA_HOME)/include $(addprefix -isystem ,$(NVJPEG_INCLUDE))
CUDA_LIBRARIES += -lcublas -lcusolver -lcufft
# Machine code for each target, and PTX of the newest for cards that are newer still.
CUDA_TARGETS := $(foreach arch,$(CUDA_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	-gencode arch=compute_$(lastword $(CUDA_ARCHS)),code=compute_$(lastword $(CUDA_ARCHS))
NVCC_FLAGS := -std=c++17 -O3 -lineinfo --fmad=false -diag-suppress 177 -Xcompiler -fPIC,-fvisibility=hidden \
	$(if $(WERROR),-Werror all-warnings)

$(CUDA_OBJECTS)/%.cuda.o: %.h
	@echo "NVCC $<"
	@mkdir -p $(@D)
	@$(NVCC) $(NVCC_FLAGS) $(NVCCFLAGS) $(CUDA_TARGETS) -I. -MMD -MP -include gpu/cuda/drivers.cuh -include $< \
		-c gpu/cuda/kernel.cu -o $@

$(CUDA_OBJECTS)/%.o: %.c
	@echo "CC   $<"
	@mkdir -p $(@D)
	@$(compile) $(CUDA_INCLUDES) -fPIC -fvisibility=hidden -c $< -o $@

$(CUDA_OBJECTS)/libsightd-cuda.so: $(patsubst %.c,$(CUDA_OBJECTS)/%.o,$(wildcard gpu/cuda/*.c) gpu/status.c) \
		$(KERNEL_HEADERS:%.h=$(CUDA_OBJECTS)/%.cuda.o)
	@echo "LINK $@"
	@$(NVCC) -shared -Wno-deprecated-gpu-targets -o $@ $^ $(CUDA_LIBRARIES) \
		-Xlinker --no-undefined,--exclude-libs,ALL,-rpath,$(CUDA_HOME)/lib64

# Phony, because the choice of targets may have changed while the files have not.
.PHONY: $(BUILD)/libsightd-cuda.so
$(BUILD)/libsightd-cuda.so: $(CUDA_OBJECTS)/libsightd-cuda.so
	@ln -f $< $@
