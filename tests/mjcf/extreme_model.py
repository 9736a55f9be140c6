"""Seeded random models with one kind of value taken to a legal extreme."""

import xml.etree.ElementTree as ET

from random_model import Builder, Dice, spell

EXTREMES = ["friction", "mass", "stiffness", "scale", "distance", "none"]
FEATURES = "limits springs friction softness meshes fixed spatial equalities actuators transmissions".split()
LENGTHS = ["pos", "size", "fromto", "anchor", "margin", "gap", "cranklength", "springlength"]


def multiply(element, name, factor):
    if name in element.attrib:
        element.set(name, spell([factor * float(number) for number in element.get(name).split()]))


def extreme_friction(root, dice):
    for geom in root.iter("geom"):
        geom.set("friction", spell(dice.choice([0.0, 10 ** dice.uniform(-5, -1), 10 ** dice.uniform(0, 1)])))
        geom.set("priority", "0" if geom.get("type") == "plane" else "1")


def extreme_mass(root, dice):
    decades = dice.uniform(1, 4)
    for body in root.iter("body"):
        density = 1000 * 10 ** dice.uniform(-decades, decades)
        for geom in body.findall("geom"):
            geom.attrib.pop("mass", None)
            geom.set("density", spell(density))


def extreme_stiffness(root, dice):
    root.find("option").set("impratio", spell(10 ** dice.uniform(0, 3)))
    impedance = 1 - 10 ** dice.uniform(-4, -2)
    for element in root.iter():
        for tags, name in ((("geom", "connect", "weld"), "solimp"), (("joint",), "solimplimit")):
            if element.tag in tags and "coef" not in element.attrib and "joint1" not in element.attrib:
                element.set(name, spell([impedance, impedance, 0.001]))


def extreme_scale(root, dice):
    """Forces and times keep their proportions, as between a toy and a crane."""
    factor = 10 ** dice.uniform(-2.5, 2.5)
    for element in root.iter():
        for name in LENGTHS:
            multiply(element, name, factor)
        multiply(element, "mass", factor**3)
        for name in ("armature", "damping", "stiffness", "frictionloss", "gear"):
            multiply(element, name, factor**5)
        if element.tag == "mesh":
            element.set("scale", spell([factor] * 3))
    option = root.find("option")
    option.attrib.setdefault("gravity", "0 0 -9.81")
    multiply(option, "gravity", factor)


def extreme_distance(root, dice):
    world = root.find("worldbody")
    frame = ET.Element("frame", pos=spell([*dice.vector(10 ** dice.uniform(1, 5), 2), 0]))
    frame.extend(world)
    world[:] = [frame]


def extreme_model(seed):
    """As `random_model`, with the kind of extreme. Every model has a floor to land on."""
    dice, files = Dice(seed), {}
    kind = EXTREMES[seed % len(EXTREMES)]
    features = {"contacts"} | {name for name in FEATURES if dice.chance(0.25)}
    integrator = dice.choice(["Euler", "Euler", "implicitfast", "implicitfast", "RK4", "implicit"])
    root = Builder(dice, features, "main", integrator, files).build()
    for floor in root.findall(".//geom[@name='floor']"):
        floor.set("pos", "0 0 -0.35")
    if dice.chance(0.15):
        root.find("option").set("noslip_iterations", "3")
    if kind != "none":
        globals()["extreme_" + kind](root, dice)
    ET.indent(root)
    return kind, files | {"model.xml": ET.tostring(root)}
