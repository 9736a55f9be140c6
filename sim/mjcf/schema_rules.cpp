// Keywords stand in the order of the enumerators that they are read into.
#include "sim/mjcf/schema_rules.hpp"

namespace kinegraph::mjcf {
namespace {

using Rules = std::vector<RuleText>;
constexpr bool kCosmetic = true;

const std::string kTurn = " quat:4 axisangle:4 xyaxes:6 zaxis:3 euler:3 ";
const std::string kPose = " pos:3" + kTurn;
const std::string kSoft = " solref:1-2 solimp:1-5 ";
const std::string kLook = " material:@material rgba:4 group:i ";
const std::string kPassive =
    " name class user group:i limited:? range:<2 margin:1 actuatorfrclimited:? actuatorfrcrange:<2 "
    "stiffness:1-3"
    " damping:1-3 armature:1 frictionloss:1 solreflimit:1-2 solimplimit:1-5 solreffriction:1-2"
    " solimpfriction:1-5 -springyield:1 ";
const std::string kSpatial = kPassive + kLook + "springlength:1-2 width:1 tensionref:mean|first|last";
const std::string kActuators =
    " general motor position velocity intvelocity damper cylinder muscle adhesion pid dcmotor -orientation ";

std::string switches(const std::vector<std::string>& names) {
  std::string attributes;
  for (const std::string& name : names) attributes += name + ":disable|enable ";
  return attributes;
}

Rules settingRules() {
  return {
      {"mujoco", "model",
       "compiler option size statistic visual default extension asset worldbody deformable contact tendon"
       " equality actuator sensor custom keyframe"},
      {"compiler",
       "autolimits:b boundmass:1 boundinertia:1 settotalmass:1 balanceinertia:b strippath:b"
       " coordinate:local|-global angle:radian|degree fitaabb:b eulerseq meshdir texturedir assetdir"
       " discardvisual:b usethread:b fusestatic:b inertiafromgeom:? inertiagrouprange:i2 saveinertial:b"
       " alignfree:b conflict:warning|-merge|error passthrough savecompiled:b savecanonical:b",
       "lengthrange"},
      {"lengthrange",
       "mode:none|muscle|muscleuser|all useexisting:b uselimit:b accel:1 maxforce:1 timeconst:1 timestep:1"
       " inttotal:1 interval:1 tolrange:1"},
      {"option",
       "timestep:1 impratio:1 gravity:3 wind:3 magnetic:3 density:1 viscosity:1 o_margin:1 o_solref:1-2"
       " o_solimp:1-5 o_friction:1-5 integrator:Euler|RK4|implicit|implicitfast|-discrete"
       " cone:pyramidal|elliptic fricmix:max|geometric|min solmix:average|series"
       " jacobian:dense|sparse|auto solver:PGS|CG|Newton iterations:i tolerance:1 ls_iterations:i"
       " ls_tolerance:1 noslip_iterations:i noslip_tolerance:1 ccd_iterations:i ccd_tolerance:1"
       " sdf_iterations:i sdf_initpoints:i sleep_tolerance:1 actuatorgroupdisable:i*",
       "flag"},
      {"flag",
       switches({"constraint", "equality",   "frictionloss", "limit",         "contact",      "spring",
                 "damper",     "gravity",    "clampctrl",    "warmstart",     "filterparent", "actuation",
                 "refsafe",    "sensor",     "midphase",     "eulerdamp",     "autoreset",    "nativeccd",
                 "island",     "override",   "energy",       "fwdinv",        "invdiscrete",  "multiccd",
                 "-sleep",     "-diagexact", "-speculative", "-primalnoslip", "-ipc"})},
      {"default", "class",
       "default default.mesh texture material joint geom site camera light pair default.equality"
       " default.tendon -flex" +
           kActuators},
      {"default.mesh",
       "scale:3 maxhullvert:i inertia:convex|exact|legacy|shell material:@material smoothnormal:b"},
      {"default.equality", "active:b" + kSoft},
      {"default.tendon", kSpatial},
      // Declaring a plugin does nothing. It is refused where anything but a sensor uses it.
      {"extension", "", "extension.plugin"},
      {"extension.plugin", "plugin", "instance"},
      {"instance", "name", "config"},
      {"deformable", "", "-flex skin"},
      {"keyframe", "", "key"},
      {"key", "name time:1 qpos:* qvel:* act:* ctrl:* mpos:* mquat:* -plastic:*"},
  };
}

Rules bodyRules() {
  const std::string inside =
      "body frame replicate attach geom site camera light -composite -flexcomp -plugin";
  const std::string moving = inside + " inertial joint freejoint";
  const std::string tracking = " mode:fixed|track|trackcom|targetbody|targetbodycom target:@body ";
  return {
      {"worldbody", "", inside},
      {"body",
       "name childclass mocap:b gravcomp:1 user simple fuse:false|auto sleep:auto|never|allowed|init" + kPose,
       moving},
      {"frame", "name childclass ~scale:1-3 ~massscale:1 scaling:similar|geometry" + kPose, moving},
      {"replicate", "!count:i offset:3 euler:3 sep childclass", moving},
      {"attach", "model body frame prefix"},
      {"inertial", "!pos:3 !mass:1 diaginertia:3 fullinertia:6" + kTurn},
      {"joint",
       kPassive +
           "type:free|ball|slide|hinge pos:3 axis:3 springdamper:2 ref:1 springref:1 actuatorgravcomp:b"},
      {"freejoint", "name group:i align:?"},
      {"geom",
       "name class user type:plane|hfield|sphere|capsule|ellipsoid|cylinder|box|mesh|-sdf size:1-3 fromto:6"
       " contype:i conaffinity:i condim:i priority:i friction:1-3 solmix:1 margin:1 gap:1 mass:1 density:1"
       " shellinertia:b hfield:@hfield mesh:@mesh fitscale:1 fluidshape:none|ellipsoid fluidcoef:1-5"
       " castshadow:b adhesion:1 -surfacevel:1-6" +
           kPose + kSoft + kLook,
       "-plugin"},
      {"site",
       "name class user type:-plane|-hfield|sphere|capsule|ellipsoid|cylinder|box|mesh size:1-3 fromto:6"
       " mesh:@mesh" +
           kPose + kLook},
      {"camera",
       "name class user projection:perspective|orthographic|-fisheye fovy:1 ipd resolution:i2 output focal:2"
       " focalpixel distortion principal principalpixel sensorsize:2" +
           kPose + tracking,
       "", kCosmetic},
      {"light",
       "name class type:spot|directional|point|image directional:b castshadow:b active:b pos:3 dir:3 "
       "ambient:3"
       " diffuse:3 specular:3 attenuation:3 cutoff:1 exponent:1 bulbradius intensity range softness texture" +
           tracking,
       "", kCosmetic},
  };
}

Rules assetRules() {
  return {
      {"asset", "", "mesh hfield skin texture material model"},
      {"mesh",
       "name class file content_type vertex:* normal:* texcoord:* face:i* refpos:3 refquat:4 scale:3"
       " smoothnormal:b maxhullvert:i inertia:convex|exact|legacy|shell material:@material params:*"
       " builtin:none|-sphere|-hemisphere|-cone|-supersphere|-supertorus|wedge|plate|-grid|-box"
       "|-cylinder|-ellipsoid|-square|-disc facetexcoord:i*",
       "-plugin"},
      {"hfield", "name file content_type nrow:i ncol:i !size:4 elevation:*"},
      {"model", "name !file content_type"},
      {"texture",
       "name class type:2d|cube|skybox colorspace embed file content_type gridsize:i2 gridlayout fileright"
       " fileleft fileup filedown filefront fileback builtin:none|gradient|checker|flat rgb1:3 rgb2:3"
       " mark:none|edge|cross|random markrgb:3 random:1 width:i height:i hflip:b vflip:b nchannel",
       "", kCosmetic},
      {"material",
       "name class texture:@texture texrepeat:2 texuniform:b emission:1 specular:1 shininess:1 reflectance:1"
       " metallic roughness rgba:4",
       "layer", kCosmetic},
      {"layer", "texture:@texture role", "", kCosmetic},
      {"skin", "name file material rgba inflate vertex texcoord face group", "bone", kCosmetic},
      {"bone", "body bindpos bindquat vertid vertweight", "", kCosmetic},
  };
}

Rules constraintRules() {
  const std::string equality = "name class active:b" + kSoft;
  const std::string ends = "body1:@body body2:@body site1:@site site2:@site anchor:3 ";
  return {
      {"contact", "", "pair exclude"},
      {"pair",
       "name class !geom1:@geom !geom2:@geom condim:i friction:1-5 solreffriction:1-2 margin:1 gap:1"
       " adhesion:1" +
           kSoft},
      {"exclude", "name !body1:@body !body2:@body"},
      {"equality", "", "connect weld equality.joint equality.tendon -flex -flexvert -flexstrain"},
      {"connect", equality + ends},
      {"weld", equality + ends + "relpose:7 torquescale:1"},
      {"equality.joint", equality + "!joint1:@joint joint2:@joint polycoef:1-5"},
      {"equality.tendon", equality + "!tendon1:@tendon tendon2:@tendon polycoef:1-5"},
      {"tendon", "", "spatial fixed"},
      {"spatial", kSpatial, "spatial.site spatial.geom pulley"},
      {"spatial.site", "!site:@site -capstan:1"},
      {"spatial.geom", "!geom:@geom sidesite:@site -capstan:1 -turns"},
      {"pulley", "!divisor:1"},
      {"fixed", kPassive + "springlength:1-2", "fixed.joint"},
      {"fixed.joint", "!joint:@joint !coef:1"},
  };
}

Rules actuatorRules() {
  const std::string any = "name class user group:i ctrlrange:<2 delay:1 nsample:i interp ";
  const std::string limited = any + "forcelimited:? forcerange:<2 ";
  const std::string transmission =
      "gear:1-6 cranklength:1 lengthrange:2 armature:1 damping:1-3 joint:@joint jointinparent:@joint"
      " tendon:@tendon site:@site refsite:@site cranksite:@site slidersite:@site ";
  const std::string driving = limited + transmission;
  const std::string usual = driving + "ctrllimited:? ";
  const std::string servo = usual + "kp:1 kv:1 dampratio:1 inheritrange:1 ";
  return {
      {"actuator", "", kActuators + "-plugin"},
      {"general", usual + "body:@body actlimited:? actrange:<2 actdim:i actearly:b dynprm:1-10 gainprm:1-10"
                          " biasprm:1-10 dyntype:none|integrator|filter|filterexact|muscle|dcmotor|pid|-user"
                          " gaintype:fixed|affine|muscle|dcmotor|-so3|pid|-user"
                          " biastype:none|affine|muscle|dcmotor|-so3|-user input inheritrange:1"
                          " velrange:<2 ffrange:<2"},
      {"motor", usual},
      {"position", servo + "timeconst:1"},
      {"intvelocity", servo + "actlimited:? actrange:<2"},
      {"velocity", usual + "kv:1"},
      {"damper", driving + "kv:1"},
      {"cylinder", usual + "timeconst:1 area:1 diameter:1 bias:3"},
      {"muscle",
       usual + "timeconst:2 tausmooth:1 range:2 force:1 scale:1 lmin:1 lmax:1 vmax:1 fpmax:1 fvmax:1"},
      {"adhesion", limited + "body:@body gain:1"},
      {"pid", servo + "ki:1 imax:1 slewmax:1 input posrange:<2 velrange:<2 ffrange:<2"},
      {"dcmotor",
       any + transmission +
           "ctrllimited:? input resistance:1 motorconst:1-2 nominal:1-3 inductance:1-2 saturation:1-3"
           " controller:1-6 thermal:1-6 cogging:1-3 lugre:1-5"},
  };
}

Rules cosmeticRules() {
  const std::string sensors =
      "touch accelerometer velocimeter gyro force torque magnetometer camprojection rangefinder jointpos"
      " jointvel tendonpos tendonvel actuatorpos actuatorvel actuatorfrc jointactuatorfrc tendonactuatorfrc"
      " ballquat ballangvel jointlimitpos jointlimitvel jointlimitfrc tendonlimitpos tendonlimitvel"
      " tendonlimitfrc framepos framequat framexaxis frameyaxis framezaxis framelinvel frameangvel "
      "framelinacc"
      " frameangacc subtreecom subtreelinvel subtreeangmom insidesite distance normal fromto sensor.contact"
      " e_potential e_kinetic clock tactile user sensor.plugin";
  Rules rules = {
      {"sensor", "", sensors},
      {sensors,
       "name cutoff noise user delay interp interval nsample site:@site joint:@joint tendon:@tendon"
       " actuator:@actuator body:@body geom:@geom camera:@camera objtype objname:@object reftype "
       "refname:@object"
       " body1:@body body2:@body geom1:@geom geom2:@geom subtree1:@body subtree2:@body mesh:@mesh data num "
       "reduce"
       " site1:@site site2:@site enclosed datatype dim needstage plugin instance",
       "config"},
      {"config", "key value"},
      {"size",
       "memory njmax nconmax nstack nuserdata nkey nuser_body nuser_jnt nuser_geom nuser_site nuser_cam"
       " nuser_tendon nuser_actuator nuser_sensor"},
      {"statistic", "center:3 extent:1 meaninertia meanmass meansize"},
      {"visual", "", "global quality headlight map scale rgba"},
      {"global",
       "azimuth:1 elevation:1 fovy:1 bvactive cameraid ellipsoidinertia glow ipd linewidth offheight offwidth"
       " orthographic realtime"},
      {"quality", "numquads numslices numstacks offsamples shadowsize"},
      {"headlight", "active:i1 ambient:3 diffuse:3 specular:3"},
      {"map",
       "actuatortendon alpha fogend fogstart force haze shadowclip shadowscale stiffness stiffnessrot torque"
       " zfar znear"},
      {"scale",
       "actuatorlength actuatorwidth camera com connect constraint contactheight contactwidth forcewidth"
       " framelength framewidth frustum jointlength jointwidth light selectpoint slidercrank"},
      {"rgba",
       "actuator actuatornegative actuatorpositive bv bvactive camera com connect constraint contactforce"
       " contactfriction contactgap contactpoint contacttorque crankbroken fog force frustum haze inertia "
       "joint"
       " light rangefinder selectpoint slidercrank"},
      {"custom", "", "numeric text tuple"},
      {"numeric", "name size data"},
      {"text", "name data"},
      {"tuple", "name", "element"},
      {"element", "objtype objname:@object prm"},
  };
  for (RuleText& rule : rules) rule.cosmetic = true;
  return rules;
}

}  // namespace

std::vector<RuleText> mjcfRules() {
  Rules all;
  for (const Rules& part :
       {settingRules(), bodyRules(), assetRules(), constraintRules(), actuatorRules(), cosmeticRules()}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

}  // namespace kinegraph::mjcf
