"""The ways in which datasets are laid out. `{}` stands for a sample's number."""

# The paths of one sample: its images, its masks, and files that are neither. Then the set count.
LAYOUTS = {
    "parallel": ("images/{}.jpg", "masks/{}.png", "", 1),
    "deep": ("a/b/img/x/{}.jpg", "a/b/gt/x/{}.png", "", 1),
    "named alike": ("thyroid-image/{}.jpg", "thyroid-mask/{}.jpg", "", 1),
    "suffix": ("{}.png", "{}_mask.png", "{}_pred.png {}_overlay.png", 1),
    "suffix on both": ("{}_sat.jpg", "{}_mask.png", "", 1),
    "prefix": ("img_{}.png", "seg_{}.png", "", 1),
    "glued prefix": ("x/image{}.png", "y/label{}.png", "", 1),
    "dots": ("images/a.b.{}.jpg", "masks/a.b.{}.png", "", 1),
    "double extension": ("images/{}.jpg", "masks/{}.jpg.png", "", 1),
    "padding": ("images/scan_00{}.jpg", "masks/lesion_{}.png", "", 1),
    "unknown suffix": ("images/{}.jpg", "labels/{}_L.png", "", 1),
    "extension only": ("{}.jpg", "{}.png", "", 1),
    "german": ("Bilder/{}.jpg", "Umrisse/{}.png", "", 1),
    "german suffixes": ("{}_foto.png", "{}_umriss.png", "", 1),
    "chinese": ("图像/{}.png", "标签/{}.png", "", 1),
    "chinese jpeg masks": ("图像/{}.jpg", "标签/{}.jpg", "", 1),
    "two observers": ("Image_{}L.jpg", "Image_{}L_1stHO.png Image_{}L_2ndHO.png", "", 2),
    "case folders": ("case{}/image.png", "case{}/mask.png", "", 1),
    "nameless cases": ("p{}/foto.jpg", "p{}/kontur.png", "", 1),
    "modalities": ("s{}/s{}_t1.png s{}/s{}_flair.png", "s{}/s{}_seg.png", "", 1),
    "organs": ("s{}/ct.png", "s{}/segmentations/liver.png s{}/segmentations/spleen.png", "", 1),
    "a mask folder per image": ("images/{}.jpg", "masks/{}/a.png masks/{}/b.png", "", 1),
    "numbered masks": ("images/{}.jpg", "masks/{}_0.png masks/{}_1.png", "", 1),
    "change detection": ("A/{}.png B/{}.png", "label/{}.png", "", 1),
    "annotators": ("images/{}.jpg", "masks/anna/{}.png masks/ben/{}.png", "", 2),
    "sequences": ("frames/v{}/0.jpg", "gt/v{}/0.png", "", 1),
    "annotated images": ("images/{}.png", "annotated_images/{}.png", "", 1),
    "a class as folder and as prefix": ("images/cut{}.jpg", "masks/cut/{}.png", "", 1),
    "maps beside rgb": ("rgb/{}.png", "mask/{}.png", "confidence/{}.png", 1),
    "keras": ("train_images/img/{}.png", "train_masks/img/{}.png", "", 1),
    "a project named for masks": (
        "lung-segmentation/images/{}.png",
        "lung-segmentation/masks/{}.png",
        "",
        1,
    ),
    "photos of masks": ("images/face_mask_{}.jpg", "labels/face_mask_{}.png", "", 1),
    "input and output": ("input/{}.png", "output/{}.png", "", 1),
    "results": (
        "images/{}.jpg",
        "masks/{}.png",
        "results/masks/{}.png runs/1/{}.png docs/{}_mask.png",
        1,
    ),
    "a role word mid-name": (
        "rgb/v_frame_00{}_rgb_anon.png",
        "gt/v_frame_00{}_gt_labelIds.png",
        "",
        1,
    ),
    "a word mid-name": ("image_2/um_00{}.png", "gt_image_2/um_road_00{}.png", "", 1),
    "bands": ("red/red_patch_{}.png nir/nir_patch_{}.png", "gt/gt_patch_{}.png", "", 1),
    "folders named for their case": (
        "IMD{}/IMD{}_Image/IMD{}.bmp",
        "IMD{}/IMD{}_lesion/IMD{}_lesion.bmp",
        "",
        1,
    ),
    "a model's masks": (
        "images/{}.jpg",
        "masks/{}.png",
        "masks_unet/{}.png generated_masks/{}.png",
        1,
    ),
    "plots": ("plot_{}/images/a.jpg", "plot_{}/masks/a.png", "", 1),
    "a role word on both": ("images/vis_{}.jpg", "masks/vis_{}.png", "", 1),
    "camvid": ("train/{}.png", "trainannot/{}.png", "", 1),
    "voc": (
        "JPEGImages/20_{}.jpg",
        "SegmentationClass/20_{}.png SegmentationObject/20_{}.png",
        "",
        2,
    ),
    "cityscapes": (
        "leftImg8bit/train/ulm/ulm_{}_19_leftImg8bit.png",
        "gtFine/train/ulm/ulm_{}_19_gtFine_labelIds.png "
        "gtFine/train/ulm/ulm_{}_19_gtFine_instanceIds.png",
        "gtFine/train/ulm/ulm_{}_19_gtFine_color.png",
        2,
    ),
    "mmseg": ("img_dir/train/{}.jpg", "ann_dir/train/{}.png", "", 1),
    "ade20k": ("images/training/ADE_train_{}.jpg", "annotations/training/ADE_train_{}.png", "", 1),
    "nnunet": (
        "imagesTr/c_{}_0000.png imagesTr/c_{}_0001.png",
        "labelsTr/c_{}.png",
        "imagesTs/t_{}_0000.png",
        1,
    ),
    "isic": (
        "ISIC2018_Task1-2_Training_Input/ISIC_{}.jpg",
        "ISIC2018_Task1_Training_GroundTruth/ISIC_{}_segmentation.png",
        "ISIC2018_Task1-2_Training_Input/ISIC_{}_superpixels.png",
        1,
    ),
    "carvana": (
        "train/0cdf5b5d0ce1_{}.jpg",
        "train_masks/0cdf5b5d0ce1_{}_mask.gif",
        "test/ffe1_{}.jpg",
        1,
    ),
    "mvtec": (
        "nut/test/color/{}.png",
        "nut/ground_truth/color/{}_mask.png",
        "nut/test/good/{}.png nut/train/good/{}.png",
        1,
    ),
    "a namesake folder": ("cloth/{}.jpg", "cloth-mask/{}.png", "image/{}.jpg", 1),
    "labels under a word for images": ("image/{}.jpg", "image-parse/{}.png", "", 1),
    "a class named like a rendering": ("images/{}.jpg", "masks/debris_flow/{}.png", "", 1),
    "samples named like a rendering": ("debris_flow_{}.jpg", "debris_flow_{}_mask.png", "", 1),
    "a project named like a rendering": ("debris_flow/rgb/{}.jpg", "debris_flow/gt/{}.png", "", 1),
    "a project named for predictions": (
        "tumor_prediction/ds/images/{}.jpg",
        "tumor_prediction/ds/masks/{}.png",
        "",
        1,
    ),
    "bids": (
        "sub-0{}/anat/sub-0{}_run-1_T2w.png",
        "derivatives/labels/sub-0{}/anat/sub-0{}_run-1_T2w_seg-manual.png",
        "",
        1,
    ),
    "a folder per organ": ("images/{}.jpg", "masks/liver/{}.png masks/kidney/{}.png", "", 2),
    "long suffixes": (
        "images/ct_{}.png",
        "masks/ct_{}_left_adrenal_gland_upper_000.png masks/ct_{}_inferior_vena_cava_000.png",
        "",
        1,
    ),
    "images by suffix": ("{}-left-img.jpg {}-right-img.jpg", "{}-mask.png", "", 1),
    "split folders": ("Train_Folder/img/{}.png", "Train_Folder/labelcol/{}.png", "", 1),
}
NUMBERS = ("1", "10", "11", "2")


def spell(pattern, number):
    return pattern.replace("{}", number).split()


def expected_pairs(name, numbers=NUMBERS):
    """The number of sets, and each mask's images."""
    images, masks, _, sets = LAYOUTS[name]
    return sets, {m: sorted(spell(images, n)) for n in numbers for m in spell(masks, n)}


def is_photo(path):
    """Whether a file that is neither image nor mask is drawn as a photo."""
    return any(word in path for word in ("good", "test", "Ts", "over", "image/"))
