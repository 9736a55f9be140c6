"""Holds the output of `kinegraph inspect --json` against MuJoCo's compiled model, field by field."""

import mujoco
import numpy as np

OBJECT_TYPES = {
    "body": mujoco.mjtObj.mjOBJ_BODY,
    "jnt": mujoco.mjtObj.mjOBJ_JOINT,
    "geom": mujoco.mjtObj.mjOBJ_GEOM,
    "site": mujoco.mjtObj.mjOBJ_SITE,
    "tendon": mujoco.mjtObj.mjOBJ_TENDON,
    "actuator": mujoco.mjtObj.mjOBJ_ACTUATOR,
    "key": mujoco.mjtObj.mjOBJ_KEY,
}
EQUALITY_NUMBERS = 11  # MuJoCo's twelfth only tells it what to derive again
TOLERANCE = 1e-6  # meshes and colours are single precision


def rotations(quats):
    matrices = np.empty((len(quats), 9))
    for matrix, quat in zip(matrices, np.asarray(quats, float), strict=True):
        mujoco.mju_quat2Mat(matrix, quat)
    return matrices.reshape(-1, 3, 3)


def reference_fields(model, names):
    fields = {}
    for name in names:
        kind, _, rest = name.partition("_")
        if rest == "name":
            count = getattr(model, "n" + kind)
            fields[name] = [mujoco.mj_id2name(model, OBJECT_TYPES[kind], i) or "" for i in range(count)]
        else:
            fields[name] = getattr(model.opt, rest) if kind == "opt" else getattr(model, name)
    mesh, box = int(mujoco.mjtGeom.mjGEOM_MESH), int(mujoco.mjtGeom.mjGEOM_BOX)
    fields["site_type"] = np.where(model.site_type == mesh, box, model.site_type)
    fields["eq_data"] = model.eq_data[:, :EQUALITY_NUMBERS]
    return fields


def drop_blank_keyframes(fields, count):
    """`<size nkey>` makes MuJoCo append keyframes that say nothing."""
    if any(fields["key_name"][count:]) or np.any(fields["key_qpos"][count:] != fields["qpos0"]):
        return
    fields["nkey"] = min(fields["nkey"], count)
    fields.update({name: rows[:count] for name, rows in fields.items() if name.startswith("key_")})


def comparable(fields):
    """Takes out what has more than one right value: a quaternion's sign, the order of axes, unused data."""
    fields = dict(fields)
    axes = rotations(fields.pop("body_iquat"))
    fields["body_inertia"] = np.einsum("bij,bj,bkj->bik", axes, fields["body_inertia"], axes)
    for name in ("body_quat", "geom_quat", "site_quat"):
        fields[name] = rotations(fields[name])
    # The axes of a symmetric mesh can point either way; the box around it cannot.
    meshes = np.asarray(fields["geom_type"]) == mujoco.mjtGeom.mjGEOM_MESH
    axes, fields["geom_size"] = fields["geom_quat"][meshes], np.reshape(fields["geom_size"], (-1, 3)).copy()
    fields["geom_quat"][meshes] = np.einsum("gij,gj,gkj->gik", axes, fields["geom_size"][meshes], axes)
    fields["geom_size"][meshes] = 0
    unused = np.zeros((len(fields["eq_type"]), EQUALITY_NUMBERS), bool)
    kinds, by_sites = np.asarray(fields["eq_type"]), np.asarray(fields["eq_objtype"]) == OBJECT_TYPES["site"]
    unused[by_sites, :10] = unused[kinds != mujoco.mjtEq.mjEQ_WELD, 10] = True
    fields["eq_data"] = np.where(unused, 0, np.reshape(fields["eq_data"], (-1, EQUALITY_NUMBERS)))
    return fields


def describe_difference(ours, theirs):
    """None if they agree. Each row is judged on its own scale."""
    if isinstance(theirs, list):
        return None if ours == theirs else f"{ours} != {theirs}"
    ours, theirs = np.atleast_1d(np.asarray(ours, float)), np.atleast_1d(np.asarray(theirs, float))
    if ours.size != theirs.size:
        return f"{ours.size} numbers != {theirs.size}"
    if ours.size == 0:
        return None
    ours, theirs = ours.reshape(len(theirs), -1), theirs.reshape(len(theirs), -1)
    allowed = 1e-12 + TOLERANCE * np.abs(theirs).max(axis=1)
    wrong = np.flatnonzero(~(np.abs(ours - theirs).max(axis=1) <= allowed))
    return f"row {wrong[0]}: {ours[wrong[0]]} != {theirs[wrong[0]]}" if wrong.size else None


def model_differences(compiled, model):
    """What differs, as {field: description}."""
    reference = reference_fields(model, compiled)
    drop_blank_keyframes(reference, compiled["nkey"])
    ours, theirs = comparable(compiled), comparable(reference)
    differences = {name: describe_difference(ours[name], theirs[name]) for name in ours}
    return {name: text for name, text in differences.items() if text}
