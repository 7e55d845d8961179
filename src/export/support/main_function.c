static cl_int run(Device* device, Scene* scene, const Options* options) {
    TRY(open_device(device, options->device, USUAL_DEVICE));
    TRY(create_scene(device, scene));
    TRY(run_once(device, scene));
    for (int64_t frame = 0; frame < options->frames; frame++) {
        TRY(run_frame(device, scene, frame));
    }
    TRY(clFinish(device->queue));
    TRY(save_outputs(device, scene));
    return options->frames == 1 ? check_outputs(device, scene) : CL_SUCCESS;
}

// Exit codes: 0 fine, 1 a check failed, 2 bad options, 4 an error.
int main(int word_count, char** words) {
    Options options;
    if (!read_options(&options, word_count, words)) return 2;
    static Device device;
    static Scene scene;
    cl_int status = run(&device, &scene, &options);
    release_scene(&scene);
    close_device(&device);
    return status != CL_SUCCESS ? 4 : device.failed_checks > 0;
}
