add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wno-missing-field-initializers
    -Werror)

# A folder is a library, kf_FOLDER. A module uses only those listed before it.
function(kf_module name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.c)
    add_library(kf_${name} STATIC ${sources})
    target_include_directories(kf_${name} PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ${name})
    target_link_libraries(kf_${name} PUBLIC ${ARGN})
endfunction()

kf_module(base lib_openssl lib_pcre2 lib_utf8proc Threads::Threads m)
if(KEYFERRY_STATIC) # See base/wrapped_free.c.
    target_link_options(kf_base INTERFACE LINKER:--wrap=free,--wrap=realloc,--undefined=__wrap_free)
    set_source_files_properties(base/mem.c PROPERTIES COMPILE_DEFINITIONS free=__real_free)
endif()
kf_module(json kf_base lib_cjson lib_yaml)
kf_module(net kf_json lib_curl lib_event)
kf_module(kube kf_net)
kf_module(api kf_json)
kf_module(template kf_json lib_crypt)
add_subdirectory(providers)
add_subdirectory(generators)
kf_module(sync kf_api kf_generators kf_template)
kf_module(controllers kf_kube kf_providers kf_sync)
kf_module(cli kf_controllers)
target_compile_definitions(kf_cli PRIVATE KF_VERSION="${PROJECT_VERSION}")

add_executable(keyferry main.c)
target_link_libraries(keyferry PRIVATE kf_cli)
set_target_properties(keyferry PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_custom_command(TARGET keyferry POST_BUILD WORKING_DIRECTORY ${PROJECT_BINARY_DIR}
    COMMAND keyferry __manual > keyferry.1
    COMMAND keyferry completion bash > keyferry.bash)
