//! A picture is loaded whole and unchanged, or something is said.

use crate::support::*;
use serde_json::Value;

/// A sandbox with the files that this Python writes. `page(rows, dtype)` makes a Pillow image.
fn pictures(code: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("k.cl", "kernel void k(global T* a) {}");
    sandbox.python(&format!(
        "import numpy as np\n\
         from PIL import Image\n\
         def page(rows, dtype): return Image.fromarray(np.array(rows, dtype))\n\
         {code}"
    ));
    sandbox
}

fn load_command(element: &str, file: &str) -> String {
    format!("run k.cl -D T={element} --arg a={file}")
}

#[track_caller]
fn load(sandbox: &Sandbox, element: &str, file: &str) -> Value {
    sandbox.clpad(0, &load_command(element, file))
}

#[track_caller]
fn assert_warns_as_bytes(sandbox: &Sandbox, file: &str, words: &str) {
    let warnings = load(sandbox, "uchar", file)["warnings"].to_string();
    assert_mentions(&warnings, &[words]);
}

#[test]
fn whole_floats_reach_an_int_buffer_unchanged() {
    let sandbox = pictures("page([[1, 2, 300]], 'f4').save('float.tif')");
    assert_eq!(load(&sandbox, "int", "float.tif")["outputs"][0]["max"], 300);
}

#[test]
fn floats_that_are_scaled_into_bytes_are_pointed_out() {
    let sandbox = pictures("page([[1, 2, 300]], 'f4').save('float.tif')");
    assert_warns_as_bytes(&sandbox, "float.tif", "1 is 255");
}

#[test]
fn a_jpeg_that_is_cut_short_is_pointed_out_and_trailing_bytes_are_not() {
    let sandbox = Sandbox::new();
    let photo = std::fs::read(repository("assets/coffee.jpg")).unwrap();
    sandbox.write("k.cl", "kernel void k(global T* a) {}");
    sandbox.write("cut.jpg", &photo[..photo.len() / 2]);
    sandbox.write("trailed.jpg", [&photo[..], b"\xff\xda more"].concat());
    let warnings = |file| load(&sandbox, "uchar4", file)["warnings"].to_string();
    assert_mentions(&warnings("cut.jpg"), &["cut short"]);
    assert!(!warnings("trailed.jpg").contains("cut short"));
}

#[test]
fn signed_vectors_keep_small_values_and_get_their_own_opaque_alpha() {
    let sandbox = pictures(
        "page([[7]], 'u1').save('dark.png')\n\
         page([[7]], 'u2').save('deep.png')",
    );
    for (element, file, opaque) in [
        ("char4", "dark.png", 127),
        ("char4", "deep.png", 127),
        ("short4", "deep.png", 32767),
    ] {
        let result = load(&sandbox, element, file);
        assert_eq!(result["outputs"][0]["min"], 7, "{file} as {element}");
        assert_eq!(result["outputs"][0]["max"], opaque, "{file} as {element}");
        assert!(
            !result["warnings"].to_string().contains("8 bits"),
            "{result}"
        );
    }
}

#[test]
fn a_value_that_does_not_fit_is_named() {
    let sandbox = pictures(
        "page([[-5, 70000]], 'i4').save('int.tif')\n\
         page([[200]], 'u1').save('byte.png')",
    );
    sandbox.fails(2, &load_command("short", "int.tif"), &["70000"]);
    sandbox.fails(2, &load_command("char", "byte.png"), &["200"]);
}

#[test]
fn a_page_of_another_size_is_pointed_out() {
    let sandbox = pictures(
        "others = [page([[2]], 'u1'), page([[3, 4]], 'u1')]\n\
         page([[1]], 'u1').save('stack.tif', save_all=True, append_images=others)",
    );
    assert_warns_as_bytes(&sandbox, "stack.tif", "page 3");
}

#[test]
fn colour_pages_after_the_first_are_pointed_out() {
    let sandbox = pictures(
        "others = [page([[[4, 5, 6]]], 'u1')]\n\
         page([[[1, 2, 3]]], 'u1').save('colour.tif', save_all=True, append_images=others)",
    );
    assert_warns_as_bytes(&sandbox, "colour.tif", "first page");
}

#[test]
fn an_orientation_tag_is_pointed_out() {
    let sandbox = pictures("page([[1, 2]], 'u1').save('turned.tif', tiffinfo={274: 6})");
    assert_warns_as_bytes(&sandbox, "turned.tif", "orientation");
}

#[test]
fn a_palette_tiff_gives_its_colours() {
    let sandbox = pictures(
        "picture = Image.new('P', (1, 1))\n\
         picture.putpalette([10, 20, 30])\n\
         picture.save('a.tif')",
    );
    sandbox.clpad(0, "run k.cl -D T=uchar4 --arg a=a.tif --save a=a.csv");
    assert_eq!(sandbox.read("a.csv"), "10,20,30,255\n");
}
