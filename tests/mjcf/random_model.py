"""Seeded random MJCF that covers what Kinegraph supports.

Only pairs of shapes whose contact has a closed form can collide, so that a step has one right answer.
"""

import random
import xml.etree.ElementTree as ET

from random_assets import MESH_FORMATS, mesh_data, random_polyhedron

# contype and conaffinity
MASKS = {
    "plane": (1, 0),
    "sphere": (2, 3),
    "capsule": (4, 7),
    "cylinder": (0, 3),
    "box": (0, 3),
    "ellipsoid": (0, 1),
    "mesh": (8, 0),
}
SHAPES = ["sphere", "capsule", "cylinder", "box", "ellipsoid"]
FLAGS = """constraint equality frictionloss limit contact spring damper gravity clampctrl filterparent
    actuation refsafe eulerdamp warmstart""".split()
ACTUATORS = ["general", "motor", "position", "intvelocity", "velocity", "damper", "cylinder", "muscle"]
CONTROLLERS = ["pid", "dcmotor"]
FEATURES = """contacts pairs limits springs friction softness defaults frames meshes inertials compiler flags
    fluid gravcomp fixed spatial equalities actuators transmissions keyframes mocap replicate attach
    include polynomials adhesion controllers delays crowd""".split()


def spell(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.5g}"
    return " ".join(map(spell, value)) if isinstance(value, list | tuple) else str(value)


def add(parent, tag, **attributes):
    """Leaves out what is None. A trailing underscore lets a keyword be a name."""
    given = {name.rstrip("_"): spell(value) for name, value in attributes.items() if value is not None}
    return ET.SubElement(parent, tag, given)


class Dice(random.Random):
    def chance(self, probability):
        return self.random() < probability

    def vector(self, reach, count=3):
        return [self.uniform(-reach, reach) for _ in range(count)]

    def sizes(self, low, high, count=3):
        return [self.uniform(low, high) for _ in range(count)]

    def span(self, reach):
        return [-reach * self.uniform(0.1, 1), reach * self.uniform(0.1, 1)]

    def some(self, probability, **attributes):
        return {name: value for name, value in attributes.items() if self.chance(probability)}

    def start_of(self, numbers):
        return numbers[: self.randint(1, len(numbers))]


class Builder:
    def __init__(self, dice, features, name, integrator, files):
        self.integrator = integrator
        self.dice, self.features, self.name, self.files = dice, features, name, files
        self.root = ET.Element("mujoco", model=name)
        self.radian = 1.0
        self.classes, self.meshes, self.bodies, self.sites = [], [], [], []
        self.geoms, self.joints = {}, {}  # types by name
        self.tendons = []
        self.serial = 0

    def build(self):
        self.add_compiler()
        self.add_options()
        self.assets = add(self.root, "asset")
        self.add_sections("defaults", "meshes")
        self.add_world()
        self.add_sections("pairs", "fixed", "spatial", "equalities", "actuators", "keyframes")
        self.add_sections("replicate", "attach", "include")
        return self.root

    def add_sections(self, *features):
        for feature in features:
            if feature in self.features:
                getattr(self, "add_" + feature)()

    def uses(self, feature, probability=0.5):
        return feature in self.features and self.dice.chance(probability)

    def some(self, feature, probability, **attributes):
        return self.dice.some(probability, **attributes) if feature in self.features else {}

    def new_name(self, kind):
        self.serial += 1
        # MuJoCo confuses a name with one of an attached model, or with one that a replica's number makes.
        return f"{kind}{self.serial}{self.name[0]}"

    def add_compiler(self):
        dice = self.dice
        angle = dice.choice([None, "degree", "radian"])
        self.radian = 1.0 if angle == "radian" else 57.3
        settings = self.some(
            "compiler",
            0.3,
            eulerseq="".join(dice.choices("xyzXYZ", k=3)),
            boundmass=dice.uniform(0.1, 2),
            boundinertia=dice.uniform(0.001, 0.02),
            settotalmass=dice.uniform(2, 30),
            inertiafromgeom=True,
            inertiagrouprange=[0, dice.randint(1, 3)],
            balanceinertia=True,
            fusestatic=True,
            discardvisual=True,
            alignfree=True,
            fitaabb=True,
        )
        if "attach" in self.features:  # MuJoCo fuses an attached body by the main model's unit of angle
            settings.pop("fusestatic", None)
        add(self.root, "compiler", angle=angle, meshdir="meshes", **settings)

    def add_options(self):
        dice = self.dice
        self.timestep = float(spell(dice.uniform(0.001, 0.005)))
        option = add(
            self.root,
            "option",
            integrator=self.integrator,
            timestep=self.timestep,
            **dice.some(0.4, gravity=dice.vector(10), cone="elliptic", impratio=dice.uniform(0.5, 10)),
            **self.some(
                "fluid", 0.7, density=dice.uniform(1, 1000), viscosity=dice.random(), wind=dice.vector(2)
            ),
            **self.some("softness", 0.4, fricmix=dice.choice(["geometric", "min"]), solmix="series"),
            **self.some("flags", 0.3, actuatorgroupdisable=dice.randint(0, 2)),
        )
        add(option, "flag", **self.some("flags", 0.1, **dict.fromkeys(FLAGS, "disable")))

    def orientation(self):
        dice = self.dice
        forms = [
            {},
            {"quat": dice.vector(1, 4)},
            {"euler": dice.vector(3 * self.radian)},
            {"axisangle": [*dice.vector(1), dice.uniform(-3, 3) * self.radian]},
            {"xyaxes": dice.vector(1, 6)},
            {"zaxis": dice.vector(1)},
        ]
        return dice.choice(forms)

    def pose(self, reach):
        return {"pos": self.dice.vector(reach), **self.orientation()}

    def softness(self, suffix=""):
        dice = self.dice
        direct = [-dice.uniform(100, 2000), -dice.uniform(5, 50)]
        solref = direct if dice.chance(0.25) else [dice.uniform(0.003, 0.1), dice.uniform(0.5, 1.5)]
        solref[1] *= -1 if dice.chance(0.05) else 1  # mixed signs give the default
        solimp = [
            *dice.sizes(0.3, 0.99, 2),
            dice.uniform(0.001, 0.3),
            dice.uniform(0.1, 0.9),
            dice.uniform(1, 4),
        ]
        return self.some(
            "softness", 0.5, **{"solref" + suffix: solref, "solimp" + suffix: dice.start_of(solimp)}
        )

    def contact_parameters(self):
        dice = self.dice
        margins = self.some("softness", 0.3, margin=dice.uniform(0, 0.05), gap=dice.uniform(0, 0.02))
        margins |= self.some("adhesion", 0.5, adhesion=dice.uniform(0, 50), gap=dice.uniform(0, 0.1))
        return {**dice.some(0.5, condim=dice.choice([1, 3, 4, 6])), **margins, **self.softness()}

    def geom_parameters(self):
        dice = self.dice
        friction = dice.start_of([dice.uniform(0.1, 1.5), *dice.sizes(0.001, 0.05, 2)])
        return {
            **self.contact_parameters(),
            **dice.some(0.3, friction=friction, density=dice.uniform(200, 2000)),
            **self.some("softness", 0.3, priority=dice.randint(0, 1)),
        }

    def passive_parameters(self):
        dice = self.dice
        return {
            **self.some("springs", 0.5, stiffness=dice.uniform(0, 20), damping=dice.uniform(0, 2)),
            **self.some("polynomials", 0.4, stiffness=dice.vector(20), damping=dice.sizes(0, 1)),
            **self.some("friction", 0.5, frictionloss=dice.uniform(0, 2), **self.softness("friction")),
            **self.some("limits", 0.3, margin=dice.uniform(0, 0.1), **self.softness("limit")),
        }

    def a_class(self):
        return self.dice.choice(self.classes) if self.classes and self.dice.chance(0.3) else None

    def add_defaults(self, parent=None, depth=0):
        dice = self.dice
        name = self.new_name("class") if depth else None
        default = add(self.root if parent is None else parent, "default", class_=name)
        self.classes += [name] if name else []
        add(default, "geom", **self.geom_parameters(), **(self.orientation() if dice.chance(0.3) else {}))
        add(
            default,
            "joint",
            **self.passive_parameters(),
            **dice.some(0.4, axis=dice.vector(1), armature=0.02),
        )
        add(default, "site", **self.orientation())
        add(default, "tendon", **self.passive_parameters())
        add(default, "pair", **self.contact_parameters())
        add(default, "equality", **self.softness())
        add(default, "mesh", **dice.some(0.3, scale=dice.sizes(0.5, 1.5), inertia="convex"))
        for tag in dict.fromkeys(dice.sample(self.actuator_tags(), dice.randint(0, 2))):
            share = 1 if tag in CONTROLLERS or self.types_to_keep(tag) else 0.5  # they need each other
            law = dice.some(share, gear=dice.uniform(0.5, 3), **self.force_law(tag))
            # MuJoCo takes none of these in a default, or refuses the other actuators of the class.
            law |= dict.fromkeys(["lengthrange", "tausmooth", "actrange"])
            add(default, tag, **law | self.delay() | ({"ctrlrange": [0, 2]} if tag == "damper" else {}))
        for _ in range(dice.randint(0, 2) if depth < 2 else 0):
            self.add_defaults(default, depth + 1)

    def add_meshes(self):
        dice = self.dice
        for _ in range(dice.randint(1, 3)):
            name, kind = self.new_name("mesh"), dice.choice([*MESH_FORMATS, "faces", "points"])
            vertices, faces = random_polyhedron(dice)
            if kind in MESH_FORMATS:
                self.files[f"meshes/{name}.{kind}"] = mesh_data(kind, vertices, faces)
                source = {"file": f"{name}.{kind}"}
            else:
                source = {"vertex": vertices, "face": faces if kind == "faces" else None}
            settings = dice.some(
                0.4,
                scale=[size * dice.choice([1, 1, -1]) for size in dice.sizes(0.5, 1.5)],
                refpos=dice.vector(0.1),
                refquat=dice.vector(1, 4),
                inertia=dice.choice(["convex", "exact", "legacy", "shell"]),
                maxhullvert=dice.randint(6, 12),
            )
            add(self.assets, "mesh", name=name, class_=self.a_class(), **source, **settings)
            self.meshes.append(name)

    def add_world(self):
        dice = self.dice
        world = self.world = add(self.root, "worldbody")
        if self.uses("contacts", 0.9):
            contype, conaffinity = MASKS["plane"]
            floor = {"size": [1, 1, 1], "zaxis": [*dice.vector(0.2, 2), 1], **self.geom_parameters()}
            add(world, "geom", name="floor", type="plane", contype=contype, conaffinity=conaffinity, **floor)
            self.geoms["floor"] = "plane"
        if self.uses("meshes", 0.3):
            add(
                self.assets,
                "hfield",
                name="hill",
                nrow=2,
                ncol=3,
                size=[1, 2, 0.3, 0.1],
                elevation=dice.vector(3, 6),
            )
            add(world, "geom", type="hfield", hfield="hill", contype=16, conaffinity=0, **self.pose(1))
        self.add_site(world)
        if "mocap" in self.features:
            self.bodies.append(self.new_name("body"))
            self.add_geom(add(world, "body", name=self.bodies[-1], mocap=True, **self.pose(0.2)))
        for _ in range(dice.randint(1, 2)):
            self.add_body(world, 0)
        if self.uses("crowd"):
            self.add_crowd()

    def add_crowd(self):
        """Enough loose balls that the model is solved in islands, and at times swept for its pairs."""
        dice = self.dice
        for _ in range(dice.choice([6, 6, 25])):
            self.bodies.append(self.new_name("body"))
            body = add(
                self.world, "body", name=self.bodies[-1], pos=[*dice.vector(0.6, 2), dice.uniform(0, 0.3)]
            )
            self.add_joint(body, "free")
            self.add_geom(body, "sphere")
            self.add_site(body)

    def maybe_frame(self, parent):
        if not self.uses("frames", 0.3):
            return parent
        return self.maybe_frame(add(parent, "frame", childclass=self.a_class(), **self.pose(0.1)))

    def add_body(self, parent, depth):
        dice = self.dice
        self.bodies.append(self.new_name("body"))
        body = add(
            self.maybe_frame(parent),
            "body",
            name=self.bodies[-1],
            childclass=self.a_class(),
            **self.pose(0.25),
            **self.some("gravcomp", 0.5, gravcomp=dice.uniform(0, 1.5)),
            **self.some("compiler", 0.1, fuse=False),
        )
        chains = [["hinge"], ["hinge"], ["slide"], ["ball"], ["hinge", "slide", "hinge"], ["slide", "ball"]]
        for kind in dice.choice(chains + ([[]] * 2 if depth else [["free"]] * 3)):
            self.add_joint(body, kind)
        if self.uses("inertials"):
            moments = dice.sizes(0.01, 0.019)
            forms = [
                {"diaginertia": moments, **self.orientation()},
                {"fullinertia": moments + dice.vector(0.001)},
            ]
            add(
                self.maybe_frame(body),
                "inertial",
                pos=dice.vector(0.1),
                mass=dice.uniform(0.3, 3),
                **dice.choice(forms),
            )
        for _ in range(dice.randint(1, 2)):
            self.add_geom(body)
        self.add_site(body)
        for _ in range(dice.choice([0, 1, 1, 2]) if depth < 2 else 0):
            self.add_body(body, depth + 1)

    def add_joint(self, body, kind):
        dice, name = self.dice, self.new_name("joint")
        self.joints[name] = kind
        if kind == "free" and dice.chance(0.6):
            add(body, "freejoint", name=name, **self.some("compiler", 0.3, align=dice.chance(0.5)))
            return
        unit = 0.3 if kind == "slide" else self.radian
        settings = {
            **self.passive_parameters(),
            **dice.some(0.3, armature=dice.uniform(0, 0.1)),
            **self.some("springs", 0.1, springdamper=[dice.uniform(0.1, 1), dice.uniform(0.2, 1)]),
            **self.some("gravcomp", 0.3, actuatorgravcomp=True),
        }
        if kind != "free":
            limits = [0, dice.uniform(0.1, 0.6) * unit] if kind == "ball" else dice.span(0.4 * unit)
            settings |= dice.some(0.6, pos=dice.vector(0.1)) | self.some("limits", 0.7, range=limits)
        if kind in ("hinge", "slide"):
            settings |= dice.some(0.8 if len(body) == 0 else 1, axis=dice.vector(1))
            settings |= self.some("springs", 0.3, ref=dice.uniform(-0.3, 0.3) * unit, springref=0.2 * unit)
            settings |= self.some("actuators", 0.2, actuatorfrcrange=dice.span(1))
        holder = body if kind == "free" else self.maybe_frame(body)
        add(holder, "joint", name=name, type=kind, class_=self.a_class(), **settings)

    def add_geom(self, body, kind=None):
        dice, name = self.dice, self.new_name("geom")
        kind = kind or ("mesh" if self.uses("meshes", 0.4) else dice.choice(SHAPES))
        if kind == "mesh" or self.uses("meshes", 0.2):
            shape = {"mesh": dice.choice(self.meshes), **self.pose(0.1), **dice.some(0.3, fitscale=0.8)}
        elif kind != "sphere" and dice.chance(0.3):
            shape = {"size": dice.uniform(0.03, 0.1), "fromto": dice.vector(0.2, 6)}
        else:
            shape = {"size": dice.sizes(0.04, 0.14), **self.pose(0.1)}
        contype, conaffinity = MASKS[kind] if self.uses("contacts", 0.85) else (0, 0)
        shape |= self.geom_parameters() | dice.some(0.2, mass=dice.uniform(0.2, 3), group=dice.randint(0, 3))
        if self.uses("inertials", 0.2) and kind != "mesh":
            shape |= {"shellinertia": True, "mass": dice.uniform(0.2, 3)}
        if self.uses("fluid", 0.3):
            coefficients = dice.sizes(0.1, 2) + [dice.random()] + dice.sizes(0.1, 2, dice.randint(0, 1))
            shape |= {"fluidshape": "ellipsoid", "fluidcoef": coefficients}
        masks = {"contype": contype, "conaffinity": conaffinity}
        add(self.maybe_frame(body), "geom", name=name, type=kind, class_=self.a_class(), **masks, **shape)
        self.geoms[name] = kind

    def add_site(self, body):
        self.sites.append(self.new_name("site"))
        add(self.maybe_frame(body), "site", name=self.sites[-1], class_=self.a_class(), **self.pose(0.3))

    def names(self, types, *kinds):
        return [name for name, kind in types.items() if kind in kinds]

    def add_pairs(self):
        dice, contact = self.dice, add(self.root, "contact")
        for sphere in self.names(self.geoms, "sphere")[:2]:
            others = self.names(self.geoms, "plane", "capsule", "box", "cylinder")
            for other in dice.sample(others, min(2, len(others))):
                friction = dice.start_of(dice.sizes(0.2, 1.5, 2) + dice.sizes(0.001, 0.05))
                settings = dice.some(0.6, friction=friction) | self.some(
                    "softness", 0.3, solreffriction=[0.05, 1]
                )
                first, second = dice.sample([sphere, other], 2)
                add(
                    contact,
                    "pair",
                    geom1=first,
                    geom2=second,
                    class_=self.a_class(),
                    **settings,
                    **self.contact_parameters(),
                )
        if len(self.bodies) > 1:
            first, second = dice.sample(self.bodies, 2)
            add(contact, "exclude", body1=first, body2=second)

    def add_tendon(self, tag, limits):
        dice = self.dice
        self.tendons.append(self.new_name("tendon"))
        settings = {
            **self.passive_parameters(),
            **self.some("limits", 0.6, range=limits),
            **self.some("springs", 0.4, springlength=dice.start_of(sorted(dice.sizes(0, 0.6, 2)))),
            **self.some(
                "springs", 0.2, springlength=[0, dice.uniform(0.1, 0.6)]
            ),  # a cable, if it is spatial
            **self.some("actuators", 0.2, actuatorfrcrange=dice.span(1)),
        }
        return add(add(self.root, "tendon"), tag, name=self.tendons[-1], class_=self.a_class(), **settings)

    def maybe_armature(self, tendon):
        if self.dice.chance(0.4):
            tendon.set("armature", spell(self.dice.random()))

    def add_fixed(self):
        dice, joints = self.dice, self.names(self.joints, "hinge", "slide")
        for _ in range(dice.randint(1, 2) if joints else 0):
            tendon = self.add_tendon("fixed", dice.span(0.3))
            self.maybe_armature(tendon)
            for joint in dice.sample(joints, dice.randint(1, min(3, len(joints)))):
                add(tendon, "joint", joint=joint, coef=dice.uniform(-2, 2))

    def add_spatial(self):
        dice, wrappable = self.dice, self.names(self.geoms, "sphere", "cylinder")
        for _ in range(dice.randint(1, 2)):
            tendon = self.add_tendon("spatial", [dice.uniform(0, 0.3), dice.uniform(0.4, 1)])
            for branch in range(dice.choice([1, 1, 2])):
                if branch:
                    add(tendon, "pulley", divisor=dice.randint(1, 3))
                for stop, site in enumerate(
                    dice.sample(self.sites, dice.randint(2, min(3, len(self.sites))))
                ):
                    if stop and wrappable and dice.chance(0.5):
                        side = dice.some(0.5, sidesite=dice.choice(self.sites))
                        add(tendon, "geom", geom=dice.choice(wrappable), **side)
                    add(tendon, "site", site=site)
            if tendon.find("geom") is None:
                self.maybe_armature(tendon)

    def ends(self, kind, names, optional=True):
        chosen = self.dice.sample(names, self.dice.randint(1 if optional else 2, min(2, len(names))))
        return {f"{kind}{i + 1}": name for i, name in enumerate(chosen)}

    def add_equalities(self):
        dice, section = self.dice, add(self.root, "equality")
        coupled = {"joint": self.names(self.joints, "hinge", "slide"), "tendon": self.tendons}
        for tag in dice.choices(["connect", "weld", *(tag for tag in coupled if coupled[tag])], k=2):
            if tag in coupled:
                settings = self.ends(tag, coupled[tag]) | dice.some(0.7, polycoef=dice.vector(0.5, 5))
            elif dice.chance(0.3):
                settings = self.ends("site", self.sites, optional=False)
            else:
                settings = self.ends("body", self.bodies) | {"anchor": dice.vector(0.2)}
                settings |= dice.some(0.3, relpose=dice.vector(0.3, 7)) if tag == "weld" else {}
            settings |= dice.some(0.4, torquescale=dice.uniform(0, 2)) if tag == "weld" else {}
            add(
                section,
                tag,
                class_=self.a_class(),
                **settings,
                **self.softness(),
                **dice.some(0.1, active=False),
            )

    def actuator_tags(self):
        return ACTUATORS + (4 * CONTROLLERS if "controllers" in self.features else [])

    def types_to_keep(self, tag):
        """Kinegraph refuses a `general` that takes only some of a dcmotor's types from its class."""
        return (
            ("dyntype", "gaintype", "biastype") if tag == "general" and "controllers" in self.features else ()
        )

    def delay(self):
        """Short enough for the controls to arrive within a few steps."""
        dice = self.dice
        if not self.uses("delays"):
            return {}
        interp = dice.choice([None, "zoh", "linear", "cubic", "cubic"])
        steps = dice.choice([1, 2, dice.uniform(0.2, 3), dice.uniform(1, 3)])
        return {"delay": repr(steps * self.timestep), "nsample": dice.randint(1, 5), "interp": interp}

    def inputs(self, *names):
        return " ".join(name for name in names if self.dice.chance(0.6)) or names[0]

    def pid_law(self):
        dice, inputs = self.dice, self.inputs("pos", "vel", "ff")
        states = dice.some(
            0.6, ki=dice.uniform(1, 20), imax=dice.uniform(0.1, 0.5), slewmax=dice.uniform(1, 300)
        )
        ranges = dice.some(0.3, posrange=dice.span(1), velrange=dice.span(1), ffrange=dice.span(1))
        return {"input": inputs, **ranges, **(states if "pos" in inputs else {"ki": 0, "slewmax": 0})}

    def dc_motor_law(self):
        dice, inputs = (
            self.dice,
            self.inputs("pos", "vel", "ff", "voltage") if self.dice.chance(0.7) else "voltage",
        )
        controller = [size * dice.random() * dice.chance(0.6) for size in (10, 20, 0.5, 300, 0.5, 5)]
        controller[1] *= "pos" in inputs
        thermal = dice.sizes(0.05, 1)
        thermal[dice.randrange(3)] *= dice.chance(0.2)
        return {
            **dice.choice(
                [
                    {"motorconst": dice.start_of(dice.sizes(0.1, 1, 2)), "resistance": dice.uniform(0.5, 3)},
                    {"nominal": dice.sizes(2, 8), **dice.some(0.3, resistance=1.5, motorconst=0.4)},
                ]
            ),
            "input": inputs,
            "controller": controller if inputs != "voltage" else [0] * 6,
            **dice.some(
                0.5,
                inductance=dice.choice([[0.01], [0, 0.004], [0]]),
                saturation=dice.start_of([size * dice.random() * dice.chance(0.6) for size in (2, 3, 300)]),
                thermal=[*thermal, dice.uniform(0, 0.05), 20, 25],
                cogging=dice.start_of([dice.random(), dice.randint(1, 8), dice.random()]),
                lugre=[dice.uniform(0.1, 15), dice.uniform(0, 0.1), *dice.sizes(0.02, 0.5)],
            ),
        }

    def force_law(self, tag):
        dice, gain = self.dice, self.dice.uniform(0.5, 10)
        damping = dice.choice([{}, {"kv": dice.random()}, {"dampratio": dice.random()}])
        if tag == "pid":
            return {"kp": gain, **damping, **self.pid_law()}
        if tag == "dcmotor":
            return self.dc_motor_law()
        if tag == "general":
            return {
                "dyntype": dice.choice(["none", "integrator", "filter", "filterexact"]),
                "gaintype": dice.choice(["fixed", "affine"]),
                "biastype": dice.choice(["none", "affine"]),
                "dynprm": dice.uniform(0.01, 0.3),
                "gainprm": dice.start_of(dice.vector(2)),
                "biasprm": dice.start_of(dice.vector(2)),
                "actearly": dice.chance(0.3),
                **dice.some(0.2, input=dice.choice(["pos", "vel", "pressure"])),
            }
        if tag == "muscle":
            curve = dice.some(
                0.3, force=gain, scale=20.0, tausmooth=0.3, timeconst=[0.02, 0.05], vmax=3.0, lmin=0.6
            )
            return {"lengthrange": [-0.5, dice.uniform(0.5, 1.5)], **curve}
        return {
            "motor": {},
            "position": {"kp": gain, **damping, **dice.some(0.3, timeconst=dice.uniform(0.01, 0.2))},
            "intvelocity": {"kp": gain, **damping, "actrange": dice.span(0.5)},
            "velocity": {"kv": dice.random()},
            "damper": {"kv": dice.random(), "ctrlrange": [0, 2]},
            "cylinder": dice.some(
                0.6, timeconst=dice.uniform(0.05, 1), diameter=gain / 5, bias=dice.vector(1)
            ),
        }[tag]

    def transmission(self):
        dice = self.dice
        first, second = dice.sample(self.sites, 2)
        usual = [{"joint": dice.choice(list(self.joints))}] + [{"tendon": name} for name in self.tendons[:1]]
        rare = [
            {"jointinparent": dice.choice(list(self.joints))},
            {"site": first},
            {"site": first, "refsite": second},
            {"cranksite": first, "slidersite": second, "cranklength": dice.uniform(0.5, 1.5)},
        ]
        return {
            **dice.choice(rare if self.uses("transmissions", 0.7) else usual),
            "gear": dice.start_of(dice.vector(2, 6)),
        }

    def add_actuators(self):
        dice, section = self.dice, add(self.root, "actuator")
        for tag in dice.choices(self.actuator_tags(), k=dice.randint(1, 4)):
            settings = dice.some(
                0.3, ctrlrange=dice.span(1), forcerange=dice.span(3), group=dice.randint(0, 2)
            )
            law = self.force_law(tag)
            if self.uses("defaults"):  # leaves the gains to the class
                kept = ("input", "controller", "ki", "slewmax", "motorconst", "resistance", "nominal")
                kept += self.types_to_keep(tag)
                law = {name: law[name] for name in law if "range" in name or name in kept or dice.chance(0.4)}
            settings |= self.transmission() | law | self.delay()
            if tag == "dcmotor":  # its saturation does that
                settings.pop("forcerange", None)
            if "joint" in settings or "tendon" in settings:
                settings |= self.some("polynomials", 0.3, damping=dice.sizes(0, 0.5))
            if "joint" in settings:
                settings |= dice.some(0.1, armature=dice.uniform(0, 0.05), damping=dice.random())
                limited = self.root.find(f".//joint[@name='{settings['joint']}'][@range]") is not None
                if tag in ("position", "pid") and limited and not {"ctrlrange", "posrange"} & settings.keys():
                    settings |= dice.some(0.7, inheritrange=dice.uniform(0.5, 1.2))
            add(section, tag, name=self.new_name("actuator"), class_=self.a_class(), **settings)
        if self.uses("transmissions"):
            add(
                section, "adhesion", body=dice.choice(self.bodies), ctrlrange=[0, 1], gain=dice.uniform(1, 20)
            )

    def add_keyframes(self):
        if "attach" in self.features:  # MuJoCo lays the keyframe out before that grows the model
            return
        count = sum({"free": 7, "ball": 4}.get(kind, 1) for kind in self.joints.values())
        add(add(self.root, "keyframe"), "key", name="pose", time=1.5, qpos=self.dice.vector(1, count))

    def add_replicate(self):
        dice = self.dice
        euler = dice.vector(self.radian)
        holder = add(
            self.world, "replicate", count=2, offset=dice.vector(0.4), **dice.some(0.5, euler=euler, sep="-")
        )
        body = add(holder, "body", name="copy", **self.pose(0.3))
        self.add_joint(body, "hinge")
        self.add_geom(body)
        add(add(self.root, "actuator"), "motor", name="copy", joint=list(self.joints)[-1])

    def add_attach(self):
        part = Builder(
            self.dice,
            self.features - {"attach", "replicate", "include", "mocap"},
            "part",
            self.integrator,
            self.files,
        )
        self.files["part.xml"] = ET.tostring(part.build())
        add(self.assets, "model", file="part.xml")
        chosen = self.dice.some(0.6, body=self.dice.choice(part.bodies))
        add(add(self.world, "frame", **self.pose(0.3)), "attach", model="part", prefix="part/", **chosen)

    def add_include(self):
        moved = ET.Element("mujocoinclude")
        moved.append(self.world[0])
        self.world.remove(moved[0])
        self.world.insert(0, ET.Element("include", file="parts/first.xml"))
        self.files["parts/first.xml"] = ET.tostring(moved)


def random_model(seed):
    """The bytes of each file by its path; the main one is model.xml. MuJoCo refuses a few of them."""
    dice = Dice(seed)
    share = dice.uniform(0.1, 0.6)
    features = {name for name in FEATURES if dice.chance(0.6 if name in ("contacts", "actuators") else share)}
    files = {}
    integrator = dice.choice(["Euler", "RK4", "implicit", "implicitfast"])
    root = Builder(dice, features, "main", integrator, files).build()
    ET.indent(root)
    return files | {"model.xml": ET.tostring(root)}
