"""The processes that each kind of deployment describes, read as its own tool would."""

import base64
import json
import re
import shlex
from collections import defaultdict
from pathlib import Path

import yaml

from taskloom_services.local.conda import Package
from taskloom_services.local.settings import LocalSettings
from tests.deploy.native import Process
from tests.support.environment import CHECKOUT

COMPOSE = Package("Docker Compose", "docker-compose-5", "docker-compose 5.*")
KUBECTL = Package("kubectl", "kubectl-1.34", "kubernetes-client 1.34.*")


def dockerfile():
    """The arguments of each instruction, in order."""
    text = (CHECKOUT / "deploy/Dockerfile").read_text().replace("\\\n", " ")
    instructions = defaultdict(list)
    for name, arguments in re.findall(r"^([A-Z]+) +(.*)", text, re.MULTILINE):
        instructions[name].append(arguments)
    return instructions


def _container(name, image, arguments, environment, files):
    process = Process(name, arguments, environment, files)
    if image.startswith("nats:"):
        process.command = ["nats-server", *arguments]
    elif image.startswith("taskloom:"):
        built = dockerfile()
        process.command = [*json.loads(built["ENTRYPOINT"][0]), *arguments]
        inherited = _assignments(shlex.split(" ".join(built["ENV"])))
        del inherited["PATH"]
        process.environment = inherited | environment
        port, path = re.search(r":(\d+)(/\w+)", built["HEALTHCHECK"][0]).groups()
        process.probes = [(int(port), path)]
    return process


def _assignments(words):
    return dict(word.split("=", 1) for word in words)


async def compose(operator):
    program = await COMPOSE.install(LocalSettings(), print) / "docker-compose"
    project = json.loads(await operator.run(program, "config", "--format=json"))
    processes = []
    for name, service in project["services"].items():
        sources = {each["target"]: each["source"] for each in service.get("volumes", [])}
        for secret in service["secrets"]:
            target = Path("/run/secrets", secret.get("target", secret["source"]))
            sources[str(target)] = project["secrets"][secret["source"]]["file"]
        files = _read({path: Path(source) for path, source in sources.items()})
        for copy in range(service.get("deploy", {}).get("replicas", 1)):
            described = (service["image"], service["command"], service["environment"], files)
            processes.append(_container(f"{name}-{copy}" if copy else name, *described))
            is_published = any(each["published"] == "4222" for each in service.get("ports", []))
            processes[-1].hosts = [name, "localhost"] if is_published else [name]
    return processes


def _read(sources):
    return {path: source.read_text() for path, source in sources.items() if not source.is_dir()}


async def manifests(operator):
    program = await KUBECTL.install(LocalSettings(), print) / "kubectl"
    return list(yaml.safe_load_all(await operator.run(program, "kustomize", ".")))


async def kubernetes(operator):
    objects = await manifests(operator)
    data = {each["metadata"]["name"]: _data(each) for each in objects if "data" in each}
    services = {
        each["metadata"]["name"]: each["spec"] for each in objects if each["kind"] == "Service"
    }
    processes = []
    for workload in (each for each in objects if "template" in each.get("spec", {})):
        spec = workload["spec"]
        for copy in range(spec["replicas"]):
            pod = _pod(f"{workload['metadata']['name']}-{copy}", spec["template"]["spec"], data)
            labels = spec["template"]["metadata"]["labels"].items()
            chosen_by = [
                name for name, each in services.items() if each["selector"].items() <= labels
            ]
            pod.hosts = [
                f"{pod.name}.{name}" for name in chosen_by if name == spec.get("serviceName")
            ]
            pod.hosts += ["nats.example.com"] if "nats-clients" in chosen_by else []
            processes.append(pod)
    return processes


def _data(holder):
    if holder["kind"] == "ConfigMap":
        return holder["data"]
    return {name: base64.b64decode(value).decode() for name, value in holder["data"].items()}


def _pod(name, pod, data):
    (container,) = pod["containers"]
    environment, files = {}, {}
    for source in container.get("envFrom", []):
        environment |= data[source["configMapRef"]["name"]]
    for variable in container.get("env", []):
        field = variable.get("valueFrom", {}).get("fieldRef", {}).get("fieldPath")
        environment[variable["name"]] = name if field == "metadata.name" else variable["value"]
    mounts = {each["name"]: each["mountPath"] for each in container["volumeMounts"]}
    for volume in pod["volumes"]:
        for source in volume.get("projected", {}).get("sources", []):
            (reference,) = source.values()
            folder = mounts[volume["name"]]
            files |= {f"{folder}/{file}": text for file, text in data[reference["name"]].items()}
    process = _container(name, container["image"], container["args"], environment, files)
    ports = {each["name"]: each["containerPort"] for each in container["ports"]}
    probes = (container[f"{kind}Probe"]["httpGet"] for kind in ("startup", "liveness", "readiness"))
    process.probes = [(ports[probe["port"]], probe["path"]) for probe in probes]
    return process


def systemd(operator):
    """From the files that the manual has installed."""
    units = sorted((operator.root / "etc/systemd/system").glob("*.service"))
    return [_unit(path, operator.root) for path in units]


def _unit(path, root):
    credentials = f"/run/credentials/{path.name}"
    specifiers = {"%d": credentials, "%N": path.stem, "%S": "/var/lib"}
    prefixes = (path.stem[: dash.end()] for dash in re.finditer("-", path.stem))
    drop_ins = (file for each in prefixes for file in path.parent.glob(f"{each}.service.d/*.conf"))
    text = "".join(file.read_text() for file in (path, *drop_ins))
    text = re.sub("%.", lambda found: specifiers[found[0]], text)

    def values(directive):
        return re.findall(rf"^{directive}=(.*)", text, re.MULTILINE)

    environment = _assignments(shlex.split(" ".join(values("Environment"))))
    for file in values("EnvironmentFile"):
        environment |= _assignments(shlex.split(Path(f"{root}{file}").read_text(), comments=True))
    loaded = (each.split(":") for each in values("LoadCredential"))
    files = _read({f"{credentials}/{name}": Path(f"{root}{source}") for name, source in loaded})
    (command,) = values("ExecStart")
    process = Process(path.stem.rpartition("-")[2], shlex.split(command), environment, files)
    if port := environment.get("TASKLOOM_MONITOR_PORT"):
        process.probes = [(int(port), "/readyz")]
    else:
        process.hosts = ["localhost", "taskloom.example.com"]
    return process
